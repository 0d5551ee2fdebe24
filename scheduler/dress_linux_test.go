package scheduler_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAThreadThatRanAHookEndsWithItsWorker(t *testing.T) {
	var tid int
	renice := func(int) {
		tid = unix.Gettid()
		assert.NoError(t, unix.Setpriority(unix.PRIO_PROCESS, tid, 19))
	}
	for name, threads := range map[string]scheduler.Threads{"OnStart": {OnStart: renice}, "OnStop": {OnStop: renice}} {
		start(t, config{Workers: 1, Threads: threads}).finish()
		testenv.Eventually(t, "the thread that ran "+name+" has ended", func() bool {
			_, err := os.Stat("/proc/self/task/" + strconv.Itoa(tid))
			return os.IsNotExist(err)
		})
	}
}

func TestAThreadNameIsCutAtACharacter(t *testing.T) {
	for pool, want := range map[string]string{
		"":                 "magpie/0",
		"thirteen-long":    "thirteen-long/0",
		"longer-than-fits": "longer-than-f/0",
		"обработка":        "обрабо/0",
		"画像処理装置":           "画像処理/0",
	} {
		start(t, config{Name: pool, Workers: 1}).do(func(*worker) {
			name, err := os.ReadFile("/proc/thread-self/comm")
			assert.NoError(t, err)
			assert.Equal(t, want+"\n", string(name))
		})
	}
}

// pinnedCrew starts one pinned worker, on a machine that has a choice of CPUs.
func pinnedCrew(t *testing.T) *crew {
	cpus, err := osthread.CPUs()
	require.NoError(t, err)
	if len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	if unix.SchedGetaffinity(0, new(unix.CPUSet)) == unix.EINVAL {
		t.Skip("the kernel has more CPUs than a unix.CPUSet")
	}
	return start(t, config{Workers: 1, Threads: scheduler.Threads{Pin: true}})
}

func affinity(t *testing.T, tid int) *unix.CPUSet {
	set := new(unix.CPUSet)
	assert.NoError(t, unix.SchedGetaffinity(tid, set))
	return set
}

func TestPinnedPoolsTakeDifferentCPUs(t *testing.T) {
	where := func(c *crew) (set *unix.CPUSet) {
		c.do(func(*worker) { set = affinity(t, 0) })
		assert.Equal(t, 1, set.Count())
		return set
	}
	first, second := pinnedCrew(t), pinnedCrew(t)
	vacated := where(second)
	assert.NotEqual(t, where(first), vacated)
	second.finish()
	assert.Equal(t, vacated, where(pinnedCrew(t)))
}

func TestAChildProcessInheritsPinUnlessANewGoroutineStartsIt(t *testing.T) {
	cat, err := exec.LookPath("cat")
	if err != nil {
		t.Skip(err)
	}
	cpusOfAChild := func() int {
		cmd := exec.Command(cat)
		stdin, err := cmd.StdinPipe()
		if !assert.NoError(t, err) || !assert.NoError(t, cmd.Start()) {
			return 0
		}
		defer cmd.Wait()
		defer stdin.Close()
		return affinity(t, cmd.Process.Pid).Count()
	}
	pinnedCrew(t).do(func(*worker) {
		assert.Equal(t, 1, cpusOfAChild())
		n := make(chan int)
		go func() { n <- cpusOfAChild() }()
		assert.Equal(t, affinity(t, os.Getpid()).Count(), <-n)
	})
}

package chaos

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/internal/testenv"
)

var (
	duration = flag.Duration("chaos.for", 3*time.Second, "how long to run, for each value of -cpu")
	nextSeed = flag.Uint64("chaos.from", 1, "the first seed; later values of -cpu carry on from the last")
	replay   = flag.Uint64("chaos.seed", 0, "run only the program with this seed, over and over")
	without  = flag.String("chaos.without", "", "moves to skip when running, with commas between, to narrow a failure down")
	patience = flag.Duration("chaos.hang", time.Minute, "how long one program may take before it counts as hung")
)

// enoughPrograms is how many programs it takes to be sure of meeting every move.
const enoughPrograms = 500

func TestRandomProgramsKeepTheGuarantees(t *testing.T) {
	made := make(map[string]int)
	programs := 0
	for start := time.Now(); programs == 0 || time.Since(start) < *duration; programs++ {
		seed := *replay
		if seed == 0 {
			seed = *nextSeed
			*nextSeed++
		}
		p := generate(seed)
		watch(p)
		if faults := p.findings(); len(faults) > 0 {
			t.Fatalf("-cpu %d -chaos.seed %d:\n%s\n\n%s", runtime.GOMAXPROCS(0), seed, strings.Join(faults, "\n"), &p.outline)
		}
		for name, n := range p.made {
			made[name] += int(n.Load())
		}
	}
	t.Logf("GOMAXPROCS %d: %d programs", runtime.GOMAXPROCS(0), programs)
	if *replay == 0 && *without == "" && programs >= enoughPrograms {
		for _, m := range moves() {
			assert.Positive(t, made[m.name], "no program made the move %q", m.name)
		}
	}
	assert.Eventually(t, func() bool { return namedThreads() == 0 }, *patience, time.Millisecond,
		"a thread still has a worker's name")
}

// watch runs p and waits for its goroutines to end. If either hangs, it ends
// the process, since whatever is stuck would spoil every later program.
func watch(p *program) {
	// The default pool, if another test has used it, keeps threads set aside.
	goroutines, free := testenv.Goroutines(), testenv.FreeThreads()
	watchdog := time.AfterFunc(*patience, func() {
		pprof.Lookup("goroutine").WriteTo(os.Stderr, 2)
		panic(p.describeHang())
	})
	defer watchdog.Stop()

	p.run()
	p.await("its goroutines to end", func() bool { return testenv.Goroutines() <= goroutines })
	if osthread.Acquire(free) {
		osthread.Release(free)
	} else {
		p.errorf("threads were not returned to the budget: %v", osthread.BudgetError(free))
	}
}

// namedThreads counts the threads that are named after one of the test's pools
// or executors. Only on Linux are there any.
func namedThreads() (n int) {
	files, _ := filepath.Glob("/proc/self/task/*/comm")
	for _, file := range files {
		if name, _ := os.ReadFile(file); strings.HasPrefix(string(name), groupPrefix) {
			n++
		}
	}
	return n
}

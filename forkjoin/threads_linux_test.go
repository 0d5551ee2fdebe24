package forkjoin_test

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// onEachWorker calls fn once on each of p's n workers.
// The pool must allow no spares, or one may take a run in a worker's place.
func onEachWorker(t *testing.T, p *forkjoin.Pool, n int, fn func(worker int)) {
	var met sync.WaitGroup
	met.Add(n)
	runs := make([]*future, n)
	for i := range runs {
		runs[i] = spawn(p, func(w *task) error {
			met.Done()
			met.Wait()
			fn(w.Worker())
			return nil
		})
	}
	require.NoError(t, testenv.ErrOf(forkjoin.All(runs...).Get(bg)))
}

func affinity(t *testing.T, tid int) (set unix.CPUSet) {
	assert.NoError(t, unix.SchedGetaffinity(tid, &set))
	return set
}

func TestWorkerKeepsOneNamedThread(t *testing.T) {
	var tids [3]int
	p := newPool(t, forkjoin.Config{Name: "named", Workers: len(tids), MaxSpares: -1})
	onEachWorker(t, p, len(tids), func(worker int) {
		tids[worker] = unix.Gettid()
		name, err := os.ReadFile("/proc/thread-self/comm")
		assert.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("named/%d\n", worker), string(name))
	})
	for range 20 {
		assert.NoError(t, p.Do(bg, func(w *task) error { fib(w, 10); return nil }))
		onEachWorker(t, p, len(tids), func(worker int) {
			runtime.Gosched()
			assert.Equal(t, tids[worker], unix.Gettid())
		})
	}
}

func TestPinSpreadsWorkersOverTheAllowedCPUs(t *testing.T) {
	allowed := affinity(t, os.Getpid())
	sets := make([]unix.CPUSet, allowed.Count())
	p := newPool(t, forkjoin.Config{Workers: len(sets), MaxSpares: -1, Threads: forkjoin.Threads{Pin: true}})
	onEachWorker(t, p, len(sets), func(worker int) { sets[worker] = affinity(t, 0) })
	var union unix.CPUSet
	for _, set := range sets {
		assert.Equal(t, 1, set.Count())
		for i := range set {
			union[i] |= set[i]
		}
	}
	assert.Equal(t, allowed, union)
	assert.False(t, runsOnCaller(t, p))
	assert.Equal(t, allowed, affinity(t, os.Getpid()))
}

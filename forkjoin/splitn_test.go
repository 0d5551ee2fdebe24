package forkjoin_test

import (
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestSplitNCallsEachIndexOnceAndWaitsForItsForks(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for _, n := range []int{0, 1, 2, 3, 8, 1001} {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				got, want := make([]int, n), make([]int, n)
				forkjoin.SplitN(w, n, func(w *task, i int) {
					if got[i] += fib(w, 5); i%7 == 0 {
						w.Go(func(*task) error { got[i] += i; return nil })
					} else {
						got[i] += i
					}
				})
				for i := range want {
					want[i] = 5 + i
				}
				assert.Equal(t, want, got)
				return nil
			}))
		}
	})
}

func TestSplitNOnOneWorkerGoesInOrder(t *testing.T) {
	var order []int
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 1}).Do(bg, func(w *task) error {
		forkjoin.SplitN(w, 7, func(_ *task, i int) { order = append(order, i) })
		return nil
	}))
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5, 6}, order)
}

func TestSplitNSharesItsBranches(t *testing.T) {
	stolen := testenv.NewGate()
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 2}).Do(bg, func(w *task) error {
		forkjoin.SplitN(w, 8, func(_ *task, i int) {
			if i == 0 {
				stolen.Wait()
			} else if i == 7 {
				stolen.Open()
			}
		})
		return nil
	}))
}

func TestAPanicLeavesSplitNOnceNoBranchIsRunning(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		assert.NoError(t, p.Do(bg, func(w *task) error {
			for bad := range 9 {
				var running atomic.Int32
				thrown, _ := recovered(func() {
					forkjoin.SplitN(w, 9, func(w *task, i int) {
						running.Add(1)
						defer running.Add(-1)
						if fib(w, 12); i == bad {
							panic(errBoom)
						}
					})
				}).(error)
				assert.ErrorIs(t, thrown, errBoom)
				assert.Zero(t, running.Load())
			}
			return nil
		}))
	})
}

func TestSplitNNamesBadInput(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	call := func(n int, fn func(*task, int)) error {
		return p.Do(bg, func(w *task) error { forkjoin.SplitN(w, n, fn); return nil })
	}
	assert.ErrorContains(t, call(0, nil), "nil function")
	assert.ErrorContains(t, call(-3, func(*task, int) {}), "negative count, -3")
}

func TestSplitNAllocatesNothing(t *testing.T) {
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 1}).Do(bg, func(w *task) error {
		assert.Zero(t, testing.AllocsPerRun(20, func() { forkjoin.SplitN(w, 100, func(*task, int) {}) }))
		return nil
	}))
}

func TestShouldSplitIsMostlyFalseBehindSplitNOnOneWorker(t *testing.T) {
	var nodes, splits int
	var visit func(w *task, depth int)
	visit = func(w *task, depth int) {
		if nodes++; depth == 0 {
			return
		}
		if w.ShouldSplit() {
			splits++
			forkjoin.SplitN(w, 8, func(w *task, _ int) { visit(w, depth-1) })
			return
		}
		for range 8 {
			visit(w, depth-1)
		}
	}
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 1}).Do(bg, func(w *task) error { visit(w, 6); return nil }))
	assert.Equal(t, (1<<21-1)/7, nodes)
	assert.Less(t, splits, 50)
}

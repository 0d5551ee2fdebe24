package forkjoin_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// splitters are the ways to run two branches.
var splitters = map[string]func(w *task, a, b func(*task)){
	"Split": func(w *task, a, b func(*task)) {
		forkjoin.Split(w, func(w *task, fn func(*task)) int { fn(w); return 0 }, a, b)
	},
	"SplitDo": func(w *task, a, b func(*task)) {
		forkjoin.SplitDo(w, func(w *task, fn func(*task)) { fn(w) }, a, b)
	},
	"Both": func(w *task, a, b func(*task)) {
		forkjoin.Both(w, func(w *task) int { a(w); return 0 }, func(w *task) bool { b(w); return true })
	},
	"Do": func(w *task, a, b func(*task)) { forkjoin.Do(w, a, b) },
}

// A tally counts how often each id ran.
type tally []atomic.Int32

func (c tally) mark(_ *task, id int) { c[id].Add(1) }

func (c tally) assertOnce(t *testing.T) {
	t.Helper()
	for id := range c {
		if n := c[id].Load(); n != 1 {
			t.Errorf("id %d ran %d times", id, n)
			return
		}
	}
}

// spell lists the numbers of a range, through splits whose types alternate.
func spell(w *task, r [2]int) string {
	if r[1]-r[0] == 1 {
		return strconv.Itoa(r[0]) + " "
	}
	mid := (r[0] + r[1]) / 2
	lo, hi := [2]int{r[0], mid}, [2]int{mid, r[1]}
	if mid%3 == 0 {
		a, b := forkjoin.Both(w,
			func(w *task) string { return spell(w, lo) },
			func(w *task) []byte { return []byte(spell(w, hi)) })
		return a + string(b)
	}
	a, b := forkjoin.Split(w, spell, lo, hi)
	return a + b
}

func TestSplitReturnsResultsInArgumentOrder(t *testing.T) {
	const n = 2000
	var want []byte
	for i := range n {
		want = append(strconv.AppendInt(want, int64(i), 10), ' ')
	}
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for range 5 {
			got, err := forkjoin.Run(bg, p, func(w *task) (string, error) { return spell(w, [2]int{0, n}), nil })
			require.NoError(t, err)
			require.Equal(t, string(want), got)
		}
	})
}

func TestEveryBranchRunsOnce(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
			ran := make(tally, testenv.Scaled(100_000))
			require.NoError(t, p.Do(bg, func(w *task) error {
				forEach(w, 0, len(ran), ran.mark)
				return nil
			}))
			ran.assertOnce(t)
		})
	})
}

func TestDoRunsAnyNumberOfBranches(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for _, n := range []int{0, 1, 2, 3, 7, 100} {
			ran := make(tally, n)
			branches := make([]func(*task), n)
			for i := range branches {
				branches[i] = func(w *task) { ran.mark(w, i) }
			}
			require.NoError(t, p.Do(bg, func(w *task) error {
				forkjoin.Do(w, branches...)
				ran.assertOnce(t)
				return nil
			}))
		}
	})
}

func TestIdleWorkersTakeBranchesFromBehindALongLeaf(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		n := int(p.Stats().Workers)
		var met sync.WaitGroup
		met.Add(n)
		workers := make([]int, n)
		synctest.Wait()
		require.NoError(t, p.Do(bg, func(w *task) error {
			forEach(w, 0, n, func(w *task, i int) {
				workers[i] = w.Worker()
				met.Done()
				met.Wait()
			})
			return nil
		}))
		slices.Sort(workers)
		for i, worker := range workers {
			assert.Equal(t, i, worker)
		}
		assert.GreaterOrEqual(t, p.Stats().Steals, int64(n-1))
	}, 2, 16)
}

func TestBranchesRunInACancelledRun(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithCancel(bg)
		ran := make(tally, 1000)
		err := p.Do(ctx, func(w *task) error {
			cancel()
			<-w.Context().Done()
			forEach(w, 0, len(ran), ran.mark)
			return w.Err()
		})
		assert.ErrorIs(t, err, context.Canceled)
		ran.assertOnce(t)
	})
}

func TestSplitWaitsForItsBranchesForks(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, split := range splitters {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				var a, b bool
				split(w,
					func(w *task) { w.Go(func(*task) error { a = true; return nil }) },
					func(w *task) { w.Go(func(*task) error { b = true; return nil }) })
				assert.True(t, a && b, name)
				return nil
			}))
		}
	})
}

func TestSplitDoesNotWaitForItsCallersForks(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, split := range splitters {
			assert.NoError(t, p.Do(bg, func(w *task) error {
				g := testenv.NewGate()
				w.Go(func(*task) error { g.Wait(); return nil })
				split(w, func(w *task) { w.Wait() }, func(w *task) { w.Wait() })
				g.Open()
				return nil
			}), name)
		}
	})
}

func TestDeepLopsidedRecursionFinishes(t *testing.T) {
	var left, right func(w *task, n int) int
	left = func(w *task, n int) int {
		if n == 0 {
			return 1
		}
		a, b := forkjoin.Split(w, left, n-1, 0)
		return a + b
	}
	right = func(w *task, n int) int {
		if n == 0 {
			return 1
		}
		a, b := forkjoin.Split(w, right, 0, n-1)
		return a + b
	}
	depth := testenv.Scaled(20_000)
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		assertValue(t, 2*(depth+1), forkjoin.Async(bg, p, func(w *task) (int, error) {
			return left(w, depth) + right(w, depth), nil
		}))
	}, 1, 2)
}

package forkjoin_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/stretchr/testify/assert"
)

// dividers each run two functions, in one of the ways that ShouldSplit can guard.
var dividers = map[string]func(w *task, a, b func(*task)){
	"SplitDo": func(w *task, a, b func(*task)) {
		forkjoin.SplitDo(w, func(w *task, fn func(*task)) { fn(w) }, a, b)
	},
	"Both": func(w *task, a, b func(*task)) {
		forkjoin.Both(w, func(w *task) int { a(w); return 0 }, func(w *task) int { b(w); return 0 })
	},
	"Do": func(w *task, a, b func(*task)) { forkjoin.Do(w, a, b) },
	"Fork": func(w *task, a, b func(*task)) {
		f := forkjoin.Fork(w, func(w *task) (int, error) { b(w); return 0, nil })
		a(w)
		f.Join(w)
	},
	"Go": func(w *task, a, b func(*task)) {
		w.Go(func(w *task) error { a(w); return nil })
		w.Go(func(w *task) error { b(w); return nil })
		w.Wait()
	},
}

// guardedLeaves calls leaf n times, and divides only when ShouldSplit says so.
func guardedLeaves(w *task, n int, divide func(*task, func(*task), func(*task)), leaf func()) {
	switch {
	case n == 1:
		leaf()
	case w.ShouldSplit():
		divide(w, func(w *task) { guardedLeaves(w, n/2, divide, leaf) }, func(w *task) { guardedLeaves(w, n-n/2, divide, leaf) })
	default:
		guardedLeaves(w, n/2, divide, leaf)
		guardedLeaves(w, n-n/2, divide, leaf)
	}
}

func TestShouldSplitIsFalseWhileNoWorkerCouldUseABranch(t *testing.T) {
	const height = 14
	for name, divide := range dividers {
		p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
		splits, leaves := 0, 0
		counted := func(w *task, a, b func(*task)) { splits++; divide(w, a, b) }
		assert.NoError(t, p.Do(bg, func(w *task) error {
			guardedLeaves(w, 1<<height, counted, func() { leaves++ })
			return nil
		}))
		assert.Equal(t, 1<<height, leaves, name)
		assert.LessOrEqual(t, splits, 2*height, name)
	}
}

func TestSleepingLeavesBehindShouldSplitFillThePool(t *testing.T) {
	const leaves, workers = 640, 32
	for name, divide := range dividers {
		synctest.Test(t, func(t *testing.T) {
			p, start := newPool(t, forkjoin.Config{Workers: workers, MaxSpares: -1}), time.Now()
			var slept atomic.Int32
			assert.NoError(t, p.Do(bg, func(w *task) error {
				guardedLeaves(w, leaves, divide, func() { time.Sleep(time.Second); slept.Add(1) })
				return nil
			}))
			assert.EqualValues(t, leaves, slept.Load(), name)
			assert.LessOrEqual(t, time.Since(start), 3*leaves/workers*time.Second, name)
		})
	}
}

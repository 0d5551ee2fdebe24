//go:build race

package forkjoin_test

import (
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestUsingAnotherTaskPanicsWithTheMistake(t *testing.T) {
	uses := map[string]func(*task){
		"Split":   func(w *task) { fib(w, 2) },
		"SplitDo": func(w *task) { forkjoin.SplitDo(w, func(*task, int) {}, 0, 1) },
		"Both":    func(w *task) { forkjoin.Both(w, func(*task) int { return 0 }, func(*task) int { return 1 }) },
		"Do":      func(w *task) { forkjoin.Do(w, func(*task) {}, func(*task) {}) },
		"Fork":    func(w *task) { forkjoin.Fork(w, returns(1)) },
		"Go":      func(w *task) { w.Go(func(*task) error { return nil }) },
		"Wait":    func(w *task) { w.Wait() },
		"Join":    func(w *task) { resolved(1).Join(w) },
		"SetName": func(w *task) { w.SetName("wrong") },
		"Worker":  func(w *task) { w.Worker() },
	}
	// Each place calls misuse where w is not the task to use.
	places := map[string]func(w *task, misuse func(*task)){
		"first branch":  func(w *task, misuse func(*task)) { forkjoin.Do(w, misuse, func(*task) {}) },
		"second branch": func(w *task, misuse func(*task)) { forkjoin.Do(w, func(*task) {}, misuse) },
		"stolen branch": func(w *task, misuse func(*task)) { bothStolen(w, func(*task) {}, misuse) },
		"joined fork": func(w *task, misuse func(*task)) {
			w.Go(func(w *task) error { misuse(w); return nil })
			w.Wait()
		},
		"stolen fork": func(w *task, misuse func(*task)) {
			<-forkStolen(w, func(w *task) (int, error) { misuse(w); return 0, nil }).Done()
		},
		"nested run": func(w *task, misuse func(*task)) {
			w.Fail(testenv.ErrOf(forkjoin.Run(w.Context(), nil, func(w *task) (int, error) { misuse(w); return 0, nil })))
		},
	}
	eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
		p := newPool(t, forkjoin.Config{Workers: 2, Threads: threads})
		for placeName, place := range places {
			for useName, use := range uses {
				err := p.Do(bg, func(w *task) error {
					place(w, func(*task) { use(w) })
					return nil
				})
				assert.ErrorContains(t, err, "its own *Task", "%s in a %s", useName, placeName)
			}
		}
		assertUsable(t, p)
	})
}

func TestUsingASiblingBranchsTaskPanics(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	first, finished := make(chan *task), testenv.NewGate()
	err := p.Do(bg, func(w *task) error {
		bothStolen(w,
			func(w *task) { first <- w; finished.Wait() },
			func(*task) { defer finished.Open(); fib(<-first, 2) })
		return nil
	})
	assert.ErrorContains(t, err, "its own *Task")
}

func TestUsingATaskAfterItsFunctionPanics(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	err := p.Do(bg, func(w *task) error {
		var stale *task
		forkjoin.Do(w, func(w *task) { stale = w }, func(*task) {})
		fib(stale, 2)
		return nil
	})
	assert.ErrorContains(t, err, "*Task used")
}

func TestUsingATaskKeptFromAnEarlierRunPanics(t *testing.T) {
	// Each calls fn in the same place in every run, where a Task might be reused.
	places := map[string]func(w *task, fn func(*task)){
		"root":          func(w *task, fn func(*task)) { fn(w) },
		"first branch":  func(w *task, fn func(*task)) { forkjoin.Do(w, fn, func(*task) {}) },
		"second branch": func(w *task, fn func(*task)) { forkjoin.Do(w, func(*task) {}, fn) },
		"fork":          func(w *task, fn func(*task)) { w.Go(func(w *task) error { fn(w); return nil }) },
	}
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, place := range places {
			run := func(fn func(*task)) error {
				return p.Do(bg, func(w *task) error { place(w, fn); return nil })
			}
			kept := make(chan *task, 1)
			assert.NoError(t, run(func(w *task) { kept <- w }))
			assert.ErrorContains(t, run(func(*task) { fib(<-kept, 2) }), "*Task used", name)
		}
		assertUsable(t, p)
	}, 1)
}

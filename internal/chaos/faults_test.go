package chaos

import (
	"errors"
	"runtime"

	"github.com/magpie/magpie/forkjoin"
)

func faultMoves() []move {
	// A fault in a caller would only cut the program short.
	faulty := func(g *generator, at place) bool { return g.p.faults && !at.plain }
	faultyTask := func(g *generator, at place) bool { return g.p.faults && at.task }
	return []move{
		{"panic", 1, faulty, (*generator).panics},
		{"Goexit", 1, faulty, (*generator).goexit},
		{"Fail", 1, faultyTask, (*generator).fail},
		{"recover", 5, faultyTask, (*generator).recovers},
		{"Pool.Close", 1, func(g *generator, at place) bool {
			return g.p.closes && (at.plain || at.task) && !at.local
		}, (*generator).closePool},
	}
}

func (g *generator) panics(place) step {
	return func(*frame) { panic(errInjected) }
}

func (g *generator) goexit(place) step {
	return func(f *frame) {
		if f.root != nil {
			f.root.doomed.Store(true)
		}
		runtime.Goexit()
	}
}

func (g *generator) fail(place) step {
	return func(f *frame) {
		f.root.doomed.Store(true)
		if f.t.Fail(errInjected); f.t.Err() == nil {
			f.p.errorf("%v has no error after Fail", f.unit)
		}
	}
}

// recovers goes on after a split, whether or not it panics.
func (g *generator) recovers(at place) step {
	split := pick(g, g.split, g.tree)(at)
	return func(f *frame) {
		defer func() {
			switch v := recover().(type) {
			case nil:
			case *forkjoin.PanicError:
				f.p.vet(f.unit, v)
			default:
				f.p.errorf("a split in %v panicked with %T: %[2]v", f.unit, v)
			}
		}()
		split(f)
	}
}

// closePool closes any pool from a plain goroutine, or a task's own.
func (g *generator) closePool(at place) step {
	pool, want := at.pool, forkjoin.ErrDeadlock
	if at.plain {
		pool, want = g.IntN(len(g.p.poolCfgs)), nil
	}
	g.detailf(at, "p%d", pool)
	return func(f *frame) {
		if err := f.p.pools[pool].Close(); !errors.Is(err, want) {
			f.p.errorf("Close in %v returned %v, want %v", f.unit, err, want)
		}
	}
}

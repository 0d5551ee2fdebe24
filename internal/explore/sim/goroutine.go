package sim

import (
	"fmt"
	"iter"
	"runtime/debug"

	identity "github.com/magpie/magpie/internal/goroutine"
)

// A goroutine is one of the program's.
type goroutine struct {
	*coroutine
	fn      func()
	id      int
	name    hash // the same in all equivalent schedules, which id is not
	history hash
	ready   func() bool // whether its next operation can happen; nil means yes
	idling  bool        // in Quiesce
	latent  bool        // it has not begun, and need never
	ended   bool
	exited  bool // ended by runtime.Goexit
}

// A coroutine carries one goroutine after another, so that its stack need not
// grow again in every run.
type coroutine struct {
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
}

var unused []*coroutine

func (r *run) spawn(name hash, fn func()) *goroutine {
	g := &goroutine{fn: fn, id: len(r.goroutines) + 1, name: name, history: name}
	r.goroutines = append(r.goroutines, g)
	if last := len(unused) - 1; last >= 0 {
		g.coroutine, unused = unused[last], unused[:last]
		return g
	}
	c := new(coroutine)
	c.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		for c.yield = yield; ; {
			current.running.main()
		}
	})
	g.coroutine = c
	return g
}

func (g *goroutine) main() {
	r, returned := current, false
	defer func() {
		if p := recover(); p != nil {
			r.fail(fmt.Sprintf("panic: %v\n%s", p, debug.Stack()))
		}
		r.record(0)
		g.ended, g.exited = true, !returned
		g.yield(struct{}{})
	}()
	g.latent, g.ready = false, nil
	identity.Labels{}.Apply() // the coroutine has its last goroutine's
	r.record(0)
	g.fn()
	returned = true
}

// release gives up the coroutine of a goroutine that has ended, or is latent.
func (g *goroutine) release() {
	if g.exited {
		go g.resume() // Goexit spreads to whoever resumes it for the last time
	} else {
		unused = append(unused, g.coroutine)
	}
}

func (g *goroutine) able() bool { return !g.ended && !g.idling && (g.ready == nil || g.ready()) }

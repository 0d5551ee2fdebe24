package pool

import (
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
	"golang.org/x/sys/cpu"
)

// A gate keeps the runs that a pool has accepted. While it is open, callers on
// different threads use different lanes, and share nothing. Once it has closed it
// counts the runs, and takes only those nested in the ones that are left.
type gate struct {
	closed atomic.Bool // written under mu

	mu      sync.Mutex // taken before a lane's
	left    int        // runs, once closed
	aborted bool

	lanes [13]lane
}

type lane struct {
	_      cpu.CacheLinePad
	mu     sync.Mutex
	closed bool
	roots  list.List[*Root]
}

// enter accepts r, unless the gate has closed, and reports whether it did.
func (g *gate) enter(r *Root, hint uint) bool {
	l := &g.lanes[hint%uint(len(g.lanes))]
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.add(r)
	}
	return !l.closed
}

func (l *lane) add(r *Root) {
	r.lane, r.accepted.Value = l, r
	l.roots.PushBack(&r.accepted)
}

// enterNested is enter for a run that comes from an accepted one, after enter
// has refused it.
func (g *gate) enterNested(r *Root) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left == 0 || g.aborted {
		return false
	}
	g.left++
	l := &g.lanes[0]
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(r)
	return true
}

// draining reports whether enterNested would succeed.
func (g *gate) draining() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.left > 0 && !g.aborted
}

// leave lets go of an accepted run, and reports whether it was a closed gate's last.
func (g *gate) leave(r *Root) (last bool) {
	l := r.lane
	l.mu.Lock()
	l.roots.Remove(&r.accepted)
	counted := l.closed
	l.mu.Unlock()
	if !counted {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.left--
	return g.left == 0
}

// close closes the gate, and reports whether it was open and had no runs.
func (g *gate) close() (empty bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed.Swap(true) {
		return false
	}
	g.each(func(*Root) { g.left++ })
	return g.left == 0
}

// abort fails the runs of a closed gate, and refuses even nested ones from now on.
func (g *gate) abort() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.aborted = true
	g.each(func(r *Root) { r.run.Fail(ErrClosed) })
}

// each closes the lanes and calls fn for each run. g.mu is held.
func (g *gate) each(fn func(*Root)) {
	for i := range g.lanes {
		l := &g.lanes[i]
		l.mu.Lock()
		l.closed = true
		for r := range l.roots.All() {
			fn(r)
		}
		l.mu.Unlock()
	}
}

package scope

import (
	"context"
	"maps"
	"sync"

	"github.com/magpie/magpie/internal/list"
)

// An Expirer is work that has not started, and must hear if its scope fails.
type Expirer interface {
	// Expire is called with no lock held. It may be called more than once, and
	// after the watch has stopped.
	Expire()
}

func notify(targets []Expirer) {
	for _, t := range targets {
		t.Expire()
	}
}

// A Watcher watches contexts for one pool or executor. Those whose bases end
// together share one registration, and it keeps none that is not in use.
// The zero Watcher is ready.
type Watcher struct {
	mu     sync.Mutex
	byDone map[<-chan struct{}]*registration
	peak   int // the most entries that byDone has had
}

type registration struct {
	stop    func() bool
	watches list.List[Expirer]
}

// A Watch is a context's place in a Watcher.
type Watch struct {
	link list.Link[Expirer] // its value is fixed by Start; the Watcher's lock guards the rest
}

// Start has target told when s fails, until Stop. A scope may have one watch.
func (ws *Watcher) Start(w *Watch, s *Scope, target Expirer) {
	ws.Follow(w, s.base, target)
	defer s.lock().Unlock()
	if s.watch = w; s.failure.Load() != nil {
		go target.Expire()
	}
}

// Follow has target told when ctx ends, until Unfollow.
func (ws *Watcher) Follow(w *Watch, ctx context.Context, target Expirer) {
	done := ctx.Done()
	if w.link.Value = target; done == nil {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	r := ws.byDone[done]
	if r == nil {
		if ws.byDone == nil {
			ws.byDone = make(map[<-chan struct{}]*registration)
		}
		r = new(registration)
		ws.byDone[done] = r
		r.stop = context.AfterFunc(ctx, func() { ws.fire(done, r) })
	}
	r.watches.PushBack(&w.link)
}

// Stop undoes Start, if it was called.
func (ws *Watcher) Stop(w *Watch, s *Scope) {
	if w.link.Value == nil {
		return
	}
	f := s.lock()
	s.watch = nil
	f.Unlock()
	ws.Unfollow(w, s.base)
}

// Unfollow undoes Follow.
func (ws *Watcher) Unfollow(w *Watch, ctx context.Context) {
	done := ctx.Done()
	if done == nil {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if r := ws.byDone[done]; w.link.Linked() && r.watches.Remove(&w.link) && r.watches.Front() == nil {
		r.stop()
		ws.forget(done)
	}
}

func (ws *Watcher) fire(done <-chan struct{}, r *registration) {
	var targets []Expirer
	ws.mu.Lock()
	if ws.byDone[done] == r {
		for t, ok := r.watches.Pop(); ok; t, ok = r.watches.Pop() {
			targets = append(targets, t)
		}
		ws.forget(done)
	}
	ws.mu.Unlock()
	notify(targets)
}

// smallMap is the number of entries whose memory is not worth giving back.
const smallMap = 256

func (ws *Watcher) forget(done <-chan struct{}) {
	ws.peak = max(ws.peak, len(ws.byDone))
	delete(ws.byDone, done)
	if ws.peak > smallMap && len(ws.byDone) < ws.peak/4 {
		// A map never shrinks, and neither does its clone.
		ws.byDone, ws.peak = maps.Collect(maps.All(ws.byDone)), 0
	}
}

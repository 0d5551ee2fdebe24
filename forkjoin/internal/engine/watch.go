package engine

import (
	"slices"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/list"
)

// If each waiter for an Any woke as each input became ready or failed, many waiters for many
// inputs would take quadratic time. So those that could all do the same for it form a watch.
// The first is woken by the inputs. The rest sleep through them, until it leaves and wakes the next.
// But one that has come to an input that no other follows is woken by the end of that.

// A post is what decides the inputs that a waiter can serve, and who may ring its bell.
type post struct {
	group, home *Group // of a task
	bubble      string // of a plain goroutine
}

// A watch is the waiters for one Any that have the same post. The Any's lock guards it.
type watch struct {
	post     post
	steps    list.List[*step]
	followed map[*Node]*step // inputs whose end will wake one of steps
}

// last returns the step for the leaf.
func (wr *waiter) last() *step { return wr.path[len(wr.path)-1] }

func (wr *waiter) post() (p post) {
	if w := wr.w; w != nil {
		if p.group = w.group; w.thread.home != nil {
			p.home = w.thread.home.group
		}
	} else if bubble.Inside() {
		p.bubble = bubble.ID()
	}
	return p
}

// joinWatch puts s in its watch, if it is for an Any and is in none.
func (s *step) joinWatch() {
	c := s.node.combination()
	if c == nil || !s.node.is(opaque) || s.watch != nil {
		return
	}
	p := s.waiter.post()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.watches, func(w *watch) bool { return w.post == p })
	if i < 0 {
		i, c.watches = len(c.watches), append(c.watches, &watch{post: p})
	}
	s.watch, s.inWatch.Value = c.watches[i], s
	s.relieved.Store(s.watch.steps.Front() != nil)
	s.watch.steps.PushBack(&s.inWatch)
}

// follow reports whether the end of input is to wake the waiter. If so, unfollow must follow.
func (s *step) follow(input *Node) bool {
	w := s.watch
	if w == nil {
		return true
	}
	c := s.node.job.(*combination)
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.relieved.Load() && w.followed[input] != nil {
		return false
	}
	if w.followed == nil {
		w.followed = make(map[*Node]*step)
	}
	w.followed[input] = s
	return true
}

func (s *step) unfollow(input *Node) {
	if w := s.watch; w != nil {
		c := s.node.job.(*combination)
		c.mu.Lock()
		defer c.mu.Unlock()
		if w.followed[input] == s {
			delete(w.followed, input)
		}
	}
}

// leaveWatch undoes joinWatch. The next looks at the inputs afresh, so it misses nothing.
func (s *step) leaveWatch() {
	w := s.watch
	if w == nil {
		return
	}
	c := s.node.job.(*combination)
	c.mu.Lock()
	defer c.mu.Unlock()
	w.steps.Remove(&s.inWatch)
	if next := w.steps.Front(); next == nil {
		c.watches = slices.DeleteFunc(c.watches, func(other *watch) bool { return other == w })
	} else if next.Value.relieved.Swap(false) && !s.node.Settled() {
		next.Value.waiter.bell.ring()
	}
	s.watch = nil
}

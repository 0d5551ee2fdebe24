package engine

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/list"
)

// If each waiter for an Any woke as each input became ready or failed, many waiters for many
// inputs would take quadratic time. So those that could all do the same for it form a watch.
// Only one of them follows a task that is being seen to, and wakes at its end. Only the first
// hears the news of all the inputs, and it is one that follows nothing, if there is any.
//
// A waiter relieves only itself, after a look. Whoever makes another the first, or gives up
// while it follows a task, has the first look afresh. So no news is missed.

// A post is what decides the inputs that a waiter can serve, and who may ring its bell.
type post struct {
	group, home *Group // of a task
	bubble      string // of a plain goroutine
}

// A watch is the waiters for one Any that have the same post. The Any's lock guards it.
type watch struct {
	post       post
	free, busy list.List[*step] // those that follow nothing, and the rest
	followed   map[*Node]bool
}

// first returns nil if the watch is empty.
func (w *watch) first() *step {
	if l := cmp.Or(w.free.Front(), w.busy.Front()); l != nil {
		return l.Value
	}
	return nil
}

// set makes s, which is in the watch, follow input, or nothing if that is nil. One that goes from
// task to task keeps its place, or two could wake each other for ever.
func (w *watch) set(s *step, input *Node) {
	if from, to := w.listOf(s.following), w.listOf(input); from != to {
		from.Remove(&s.inWatch)
		to.PushBack(&s.inWatch)
	}
	delete(w.followed, s.following)
	if s.following = input; input != nil {
		w.followed[input] = true
	}
}

func (w *watch) listOf(following *Node) *list.List[*step] {
	if following == nil {
		return &w.free
	}
	return &w.busy
}

// takeOver has s, which is the first, look afresh.
func (s *step) takeOver() {
	s.relieved.Store(false)
	s.waiter.bell.ring()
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

// joinWatch comes before a look. If s is for an Any, it is then in its watch, and hears all news.
func (s *step) joinWatch() {
	if s.watch != nil {
		s.relieved.Store(false)
		return
	}
	c := s.node.combination()
	if c == nil || !s.node.is(opaque) {
		return
	}
	p := s.waiter.post()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.watches, func(w *watch) bool { return w.post == p })
	if i < 0 {
		i, c.watches = len(c.watches), append(c.watches, &watch{post: p, followed: make(map[*Node]bool)})
	}
	s.watch, s.inWatch.Value = c.watches[i], s
	s.watch.free.PushBack(&s.inWatch)
}

// follow comes after a look, which saw to input, or to nothing if that is nil. It reports whether
// the end of input is to wake the waiter.
func (s *step) follow(input *Node) bool {
	w := s.watch
	if w == nil {
		return input != nil
	}
	c := s.node.job.(*combination)
	c.mu.Lock()
	defer c.mu.Unlock()
	if input != s.following && w.followed[input] {
		input, s.duty = nil, duty{}
	}
	before := w.first()
	if w.set(s, input); before == s && w.first() != s {
		w.first().takeOver()
	}
	s.relieved.Store(w.first() != s)
	return input != nil
}

// ringAtEnd has b rung when the task or a node on its trail has settled, and returns the subscriptions.
func (l lead) ringAtEnd(b *bell) []Input {
	nodes := []Input{{Node: l.input}}
	for t := l.via; t != nil; t = t.up {
		nodes = append(nodes, Input{Node: t.node})
	}
	for i := range nodes {
		in := &nodes[i]
		if in.sub.Value = b; !in.Node.subscribe(&in.sub) {
			b.ring()
		}
	}
	return nodes
}

// leaveWatch undoes joinWatch.
func (s *step) leaveWatch() {
	w := s.watch
	if w == nil {
		return
	}
	c := s.node.job.(*combination)
	c.mu.Lock()
	defer c.mu.Unlock()
	missed := w.first() == s || s.following != nil
	w.set(s, nil)
	if w.free.Remove(&s.inWatch); w.first() == nil {
		c.watches = slices.DeleteFunc(c.watches, func(other *watch) bool { return other == w })
	} else if missed && !s.node.Settled() {
		w.first().takeOver()
	}
	s.watch = nil
}

package engine

import (
	"time"

	"github.com/magpie/magpie/scheduler"
)

const (
	tick = scheduler.Tick

	// While jobs wait and nothing changes, the monitor looks less often, down to this.
	// It trades the cost of those looks against noticing that the workers have blocked.
	longestTick = 4 * tick
)

// Watch makes sure that the Manager's Tick is called within d.
func (g *Group) Watch(d time.Duration) { g.sched.Watch(d) }

// Tick is the engine's part of each tick of g's monitor. It searches for knots, serves
// waiters, and rescues stuck tasks. It returns how soon it needs the next.
func (g *Group) Tick() (next time.Duration) {
	next = scheduler.Never
	if more := g.examine(); g.endDozes() || more {
		next = tick / 2
	}
	// Whoever stops searching brings another tick, if it leaves jobs behind.
	if g.executor || !g.sched.Searching() {
		g.serveRequests()
	}
	if !g.executor && !g.sched.Searching() {
		g.serveAny()
		next = min(next, g.rescue())
	}
	return next
}

// serveRequests sees to the waiters that were refused a stand-in, or left their task to a
// worker that has not come.
func (g *Group) serveRequests() {
	type request struct {
		waiter *waiter
		wanted *Node
	}
	var due []request
	behind := !g.executor && g.waitingJobs()
	graph.mu.Lock()
	for wr := range g.requests.All() {
		switch n := wr.wanted; {
		case n == nil:
			if g.executor && wr.w != nil || behind && g.servesCallers() {
				wr.overdue.Store(true)
				wr.bell.ring()
			}
		case g.executor || n.phase() != ready:
		case wr.w != nil && wr.w.group == g && n == wr.last().node, wr.alone(g, 0):
			wr.overdue.Store(true)
			wr.bell.ring()
		default:
			due = append(due, request{wr, n})
		}
	}
	graph.mu.Unlock()
	for _, r := range due {
		r.waiter.admit(g, r.wanted)
	}
}

// serveAny wakes the tasks that wait through Any for a job of the pool g, if that has no worker
// left. Such a waiter sees to one input and then sleeps. It does not hear if that one waits in
// turn, or if a stage behind another becomes ready.
func (g *Group) serveAny() {
	if graph.suspects.Load() == 0 || g.sched.Free() < g.manager.Size() || !g.waitingJobs() {
		return
	}
	type sleeper struct {
		waiter *waiter
		leaf   *Node
	}
	var unserved []sleeper
	graph.mu.Lock()
	for s := range graph.inAny.All() {
		if s.wanted == nil || s.wanted.phase() != ready {
			unserved = append(unserved, sleeper{s.waiter, s.leaf})
		}
	}
	graph.mu.Unlock()
	barren := make(map[*Node]bool) // or many waiters would each pay for all that they share
	for _, s := range unserved {
		if barren[s.leaf] {
			continue
		}
		found, _ := s.leaf.readyInput(nil, true, barren)
		n := found.input
		if n == nil {
			barren[s.leaf] = true
			continue
		}
		if barren = make(map[*Node]bool); n.group() == g { // n lies behind some of those
			s.waiter.stranded.Store(true)
			s.waiter.bell.ring()
		}
	}
}

// endDozes makes the waiters that have dozed since the last tick give up their slots. It
// reports whether others are left for the next.
func (g *Group) endDozes() (more bool) {
	if g.dozing.Load() == 0 {
		return false
	}
	for sched := range g.sched.Workers() {
		w := workerOf(sched)
		r := &w.asleep
		r.mu.Lock()
		if r.dozing {
			if r.ticks++; r.ticks == 1 {
				more = true
			} else {
				r.waiter.overdue.Store(true)
				w.alarm.ring()
			}
		}
		r.mu.Unlock()
	}
	return more
}

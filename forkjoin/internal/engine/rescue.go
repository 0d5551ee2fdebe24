package engine

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/scheduler"
)

// A worker that blocks on a channel or a lock keeps its slot, and the jobs behind it may be
// what it is waiting for. So the monitor gives stand-ins to jobs that no worker comes for.
//
// If the pool is elastic, its goroutines are blocked and Go has an idle processor, they get
// as many as it takes to keep the processors busy: twice as many each time that the last
// ones have blocked too. Otherwise they get one at a time, at doubling delays.
//
// This file says when. line.go says which job, and members.go holds a loop to its width.

const (
	// stuckAfter is the first of the doubling delays. It trades the latency of a task that
	// is shut out against the goroutines added beside tasks that are merely slow.
	stuckAfter = 4 * time.Millisecond

	// longTask takes its place for a fork while the workers may all be computing. It is
	// over a second, so that forks that compute for less never exceed the pool's size.
	longTask = 1250 * time.Millisecond

	// maxCollecting is how many ticks in a row, with no line moving, may be put down to the
	// garbage collector. It trades the latency of stuck tasks in a process that collects without
	// a break against stand-ins for forks that only allocate.
	maxCollecting = 24

	// MaxSpares is the spares that a pool has unless told, and so the bodies beyond its size
	// that a loop may have in declared waits.
	MaxSpares = 256
)

// A rescuer is the monitor's record of a pool. Only a tick touches it, but for added and
// lastAdded.
type rescuer struct {
	gauge     Gauge
	collector collector

	round   uint64
	queue   line
	lines   []*line
	changed time.Duration // when the oldest job of some line last did

	streak int           // ticks in a row that have found goroutines missing from the processors
	batch  int           // the stand-ins that were last started together
	before census        // taken just before those, or zero if there have been none
	inGo   bool          // those have mostly blocked in Go, rather than in system calls
	eager  time.Duration // until when an idle processor is believed at first sight
	yield  time.Duration // from when settledCensus may

	added     atomic.Int32 // stand-ins in use that were started one at a time
	lastAdded atomic.Int64 // when, or 0 if one has ended since

	loops   map[*Node]members // by root; made when first needed in a survey
	roaming int               // workers that were between jobs when loops was made
	refusal error             // why the last stand-in could not be hired
}

// rescue is the part of a tick that looks at the waiting jobs, when no worker is searching.
// It returns how soon to look again.
func (g *Group) rescue() time.Duration {
	r, now := &g.rescuer, g.sched.Now()
	defer r.forget()
	lasting, eager := g.survey(now), now < r.eager
	switch {
	case len(r.lines) == 0:
		if r.refusal = nil; !eager {
			r.streak, r.batch, r.before, r.inGo = 0, 0, census{}, false
		}
		return scheduler.Never
	case !lasting && !eager:
		r.streak = 0
		return tick / 2
	case !g.Spares:
		for _, l := range r.lines {
			if l.victim != nil {
				l.victim.callHelper()
			}
		}
		return g.backOff(now - r.changed)
	}
	c := g.settledCensus(now)
	// The collector's goroutines come and go, and can fill the gap at any one tick. They
	// cannot hide that stand-ins have blocked too.
	full := c.Busy >= g.manager.Size()
	if r.streak++; full && !g.undeclared(c) {
		r.streak = 0
	} else if !full && !eager && !g.confirmed(c, now) {
		return tick / 2
	}
	if !g.Elastic || !g.stalled(c) {
		return min(g.rescueOne(c, now), g.backOff(now-r.changed))
	}
	if g.rescueMany(c, now) {
		r.changed, r.eager = now, g.sched.Now()+2*tick
		return tick / 2
	}
	return g.backOff(now - r.changed)
}

// confirmed reports whether goroutines are missing from c because they are blocked: neither
// chance, the garbage collector nor a crowded machine explains it.
func (g *Group) confirmed(c census, now time.Duration) bool {
	r := &g.rescuer
	lasted := r.streak > 1
	if g.bubbled {
		return lasted
	}
	if r.collector.active() {
		lasted = r.streak >= maxCollecting && now-r.changed >= maxCollecting*tick/2
	}
	return lasted && !g.starving(c)
}

// stalled reports whether a processor is idle because g's goroutines are blocked, rather
// than in system calls, for each of which Go would start a thread.
//
// Go does not say whose goroutines are away. So where many are, it takes a stand-in to
// find out.
func (g *Group) stalled(c census) bool {
	r := &g.rescuer
	if c.Busy >= min(c.Procs, g.manager.Size()) {
		return false
	}
	r.before.Away = min(r.before.Away, c.Away)
	if latest := c.since(r.before); c.Away == 0 {
		r.inGo = true
	} else if latest.Away > 0 || latest.blocked() > 0 {
		r.inGo = latest.blocked() >= latest.Away
	}
	return r.inGo
}

// rescueMany starts stand-ins for as long as they block or end, but for no more than a tick.
// It reports whether it started any.
func (g *Group) rescueMany(c census, start time.Duration) (started bool) {
	r := &g.rescuer
	for {
		idle := min(c.Procs, g.manager.Size()) - c.Busy
		if g.bubbled {
			idle = 1 // there is no telling how many will compute
		}
		n := g.rescueInTurn(max(idle, 2*min(r.batch, c.since(r.before).blocked())))
		if n == 0 {
			return started
		}
		if r.batch, r.before, started = n, c, true; g.bubbled {
			return true
		}
		runtime.Gosched() // they are most likely queued behind this goroutine
		now := g.sched.Now()
		if g.survey(now); len(r.lines) == 0 || now-start > tick || g.sched.Searching() {
			return true
		}
		if c = g.census(); !g.stalled(c) {
			return true
		}
	}
}

// rescueInTurn starts up to n stand-ins, for each line in turn. It returns how many.
func (g *Group) rescueInTurn(n int) (started int) {
	for lines, i := g.rescuer.lines, 0; started < n && len(lines) > 0; {
		if i %= len(lines); g.rescueFrom(lines[i], hiring{asSpare: g.Bounded}) {
			started, i = started+1, i+1
		} else {
			last := len(lines) - 1
			lines[i], lines[last], lines = lines[last], lines[i], lines[:last]
		}
	}
	return started
}

// rescueOne starts a stand-in for a line that has stood still for long enough, and returns
// how soon the next will have.
func (g *Group) rescueOne(c census, now time.Duration) (next time.Duration) {
	r := &g.rescuer
	next = scheduler.Never
	h := hiring{asSpare: g.Bounded, ended: func() {
		r.added.Add(-1)
		r.lastAdded.Store(0)
	}}
	for _, l := range r.lines {
		last := r.lastAdded.Load()
		due := max(l.since, time.Duration(last)) + stuckAfter<<min(r.added.Load(), 30)
		if l.victim != nil && c.Busy >= g.manager.Size() && (l.rescues == 0 || !g.undeclared(c)) {
			// Each may have had only its share of the processors.
			long := longTask * time.Duration(max(c.Busy, c.Procs)) / time.Duration(c.Procs)
			due = max(due, l.calm+long<<min(l.rescues, 20))
		}
		if due > now {
			if !g.bubbled || r.refusal == nil {
				next = min(next, due-now)
			}
			continue
		}
		// Count it first, since it may end at once.
		r.added.Add(1)
		r.lastAdded.Store(int64(now))
		if g.rescueFrom(l, h) || l.victim == nil && g.rescueCaller(h) {
			l.oldest, l.rescues = address(g.oldest(l)), l.rescues+1
			r.batch, r.before, r.changed = 1, c, now
			return tick / 2
		}
		r.added.Add(-1)
		r.lastAdded.CompareAndSwap(int64(now), last)
	}
	return next
}

// rescueCaller gives a stand-in to a queued run whose caller waits for it, and reports
// whether it did. That takes the caller's place, and so is no spare.
func (g *Group) rescueCaller(h hiring) bool {
	n := g.waitingCaller()
	h.asSpare = false
	return n != nil && g.standIn(h, n.taken) == nil
}

// OverBudget reports whether the thread budget has kept the monitor from hiring the last
// stand-in that it wanted. It is for the Manager's Tick.
func (g *Group) OverBudget() bool {
	return g.rescuer.refusal != nil && g.custom && !g.unlocked && osthread.Spent()
}

// Stalled reports whether the pool g has jobs that no worker is left for, while some worker
// sleeps in a wait that may depend on them. It is for the Manager's Tick.
func (g *Group) Stalled() bool {
	return g.opaque.Load() > 0 && (!g.Spares || g.rescuer.refusal != nil) && g.waitingJobs() && g.sched.Stats().Active == 0
}

// backOff returns the time until the next look at jobs that have been waiting, with no
// change, for the given time.
func (g *Group) backOff(still time.Duration) time.Duration {
	switch {
	case !g.bubbled:
		return min(max(still/2, tick), longestTick)
	case still > bubble.MaxQuiet:
		return scheduler.Never
	}
	return max(still, tick)
}

// waitingCaller returns the root of a queued run whose caller waits for it, or nil.
func (g *Group) waitingCaller() *Node {
	graph.mu.Lock()
	defer graph.mu.Unlock()
	for wr := range g.requests.All() {
		if wr.caller && wr.wanted != nil && wr.wanted.phase() == ready {
			return wr.wanted
		}
	}
	return nil
}

// waitingJobs reports whether the pool g has jobs that a worker could take.
func (g *Group) waitingJobs() bool {
	for range g.sched.Victims() {
		return true
	}
	return g.manager.Pending()
}

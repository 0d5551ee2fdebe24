package engine

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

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
// The branches of one run, which include the members of a loop, get only as many as bring
// it up to the pool's size.

const (
	// stuckAfter is the first of the doubling delays. It trades the latency of a task that
	// is shut out against the goroutines added beside tasks that are merely slow.
	stuckAfter = 4 * time.Millisecond

	// longTask takes its place for a fork while the workers may all be computing. It is
	// over a second, so that forks that compute for less never exceed the pool's size.
	longTask = 1250 * time.Millisecond

	// MaxSpares is the spares that a pool has unless told, and so the bodies beyond its size
	// that a loop may have in declared waits.
	MaxSpares = 256
)

// A rescuer is the monitor's record of a pool. Only a tick touches it, but for added.
type rescuer struct {
	gauge   Gauge
	round   uint64
	queue   line
	lines   []*line
	changed time.Duration // when the oldest job of some line last did

	streak  int // ticks in a row that have found fewer goroutines busy than the pool's size
	blocked int // those of the pool's that were blocked before rescueMany began

	added     atomic.Int32 // stand-ins in use that were started one at a time
	lastAdded atomic.Int64 // when, or 0 if one has ended since

	loops   map[*Node]*members // by root; made when first needed in a tick
	refusal error              // why the last stand-in could not be hired
}

// A line is the pool's queue, or the jobs of one worker.
type line struct {
	victim  *Worker // nil for the queue
	round   uint64  // in which it last had jobs
	oldest  uintptr
	since   time.Duration // when that became the oldest
	calm    time.Duration // the same, or when the victim last started a task
	rescues int           // since then
}

// members counts the thieves of one run.
type members struct{ all, going int }

// rescue is the part of a tick that looks at the waiting jobs, when no worker is searching.
// It returns how soon to look again.
func (g *Group) rescue() time.Duration {
	r, now := &g.rescuer, g.sched.Now()
	defer func() { clear(r.lines); r.loops = nil }()
	lasting := g.survey(now)
	if len(r.lines) == 0 {
		r.streak, r.refusal = 0, nil
		return scheduler.Never
	}
	if !lasting {
		return tick / 2
	}
	if !g.Spares {
		for _, l := range r.lines {
			if l.victim != nil {
				l.victim.callHelper()
			}
		}
		return g.backOff(now - r.changed)
	}
	c := g.census()
	if r.streak++; c.Busy >= g.manager.Size() {
		r.streak = 0
	} else if r.streak == 1 {
		r.blocked = c.blocked
		return tick / 2 // a worker may be off its processor for a moment by chance
	}
	if !g.Elastic || !g.stalled(c) {
		r.blocked = c.blocked
		return min(g.rescueOne(c, now), g.backOff(now-r.changed))
	}
	if g.rescueMany(c) {
		r.changed = now
		return tick / 2
	}
	return g.backOff(now - r.changed)
}

// survey lists the lines that have jobs, and reports whether any had at the last tick too.
func (g *Group) survey(now time.Duration) (lasting bool) {
	r := &g.rescuer
	r.round++
	r.lines = r.lines[:0]
	add := func(l *line) {
		n := g.oldest(l)
		if n == nil {
			return
		}
		again := l.round == r.round-1 && l.round != 0
		if at := uintptr(unsafe.Pointer(n)); !again || at != l.oldest {
			l.oldest, l.since, l.calm, l.rescues, r.changed = at, now, now, 0, now
		}
		if v := l.victim; v != nil && !v.shown.calm.Swap(true) {
			l.calm, l.rescues = now, 0
		}
		l.round, r.lines, lasting = r.round, append(r.lines, l), lasting || again
	}
	add(&r.queue)
	for v := range g.sched.Victims() {
		add(&workerOf(v).line)
	}
	return lasting
}

// oldest returns the first job in l, or nil.
func (g *Group) oldest(l *line) *Node {
	if l.victim == nil {
		return g.manager.Oldest()
	}
	for l.victim.sched.Rob((*Node).stale) != nil {
	}
	return l.victim.peek(func(*Node) bool { return true })
}

// peek returns the job that a thief of w would take, given what it accepts, or nil.
func (w *Worker) peek(accept func(*Node) bool) (first *Node) {
	w.sched.Rob(func(n *Node) bool {
		if first == nil && accept(n) {
			first = n
		}
		return false
	})
	return first
}

// A census is the process's load, and what that proves of a pool's goroutines.
type census struct {
	Load
	blocked int // at least so many are
	waiting int // those of them that are in declared waits
}

func (g *Group) census() (c census) {
	if c.Procs = g.manager.Size(); !g.bubbled { // where a tick means that all are blocked
		c.Load = g.rescuer.gauge.Read()
	}
	c.Busy += int(g.dozing.Load()) // they will soon go on, or give up their slots
	st := g.sched.Stats()
	c.blocked, c.waiting = int(st.Active+st.Blocked)-c.Busy-c.Away, int(st.Blocked)
	return c
}

// stalled reports whether a processor is idle because g's goroutines are blocked, rather
// than in system calls, for each of which Go would start a thread.
func (g *Group) stalled(c census) bool {
	return c.Busy < min(c.Procs, g.manager.Size()) && c.blocked > 0 && c.blocked >= c.Away
}

// rescueMany starts stand-ins for as long as they block, and reports whether it started any.
func (g *Group) rescueMany(c census) (started bool) {
	r := &g.rescuer
	for g.stalled(c) {
		batch := max(min(c.Procs, g.manager.Size())-c.Busy, c.blocked-r.blocked)
		if g.bubbled {
			batch = max(c.blocked-r.blocked, 1) // there is no telling how many compute
		}
		for i := 0; batch > 0 && len(r.lines) > 0; {
			if i %= len(r.lines); g.rescueFrom(r.lines[i], hiring{asSpare: g.Bounded}) {
				started, batch, i = true, batch-1, i+1
			} else {
				last := len(r.lines) - 1
				r.lines[i], r.lines[last], r.lines = r.lines[last], nil, r.lines[:last]
			}
		}
		if len(r.lines) == 0 || g.bubbled {
			break
		}
		runtime.Gosched() // they are most likely queued behind this goroutine
		c = g.census()
	}
	return started
}

// rescueOne starts a stand-in for a line that has stood still for long enough, and returns
// how soon the next will have.
func (g *Group) rescueOne(c census, now time.Duration) (next time.Duration) {
	r := &g.rescuer
	next = scheduler.Never
	for _, l := range r.lines {
		due := max(l.since, time.Duration(r.lastAdded.Load())) + stuckAfter<<min(r.added.Load(), 30)
		if l.victim != nil && c.Busy >= g.manager.Size() && (l.rescues == 0 || c.blocked <= c.waiting) {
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
		r.added.Add(1)
		h := hiring{asSpare: g.Bounded, ended: func() {
			r.added.Add(-1)
			r.lastAdded.Store(0)
		}}
		started := g.rescueFrom(l, h)
		if n := g.waitingCaller(); !started && l.victim == nil && n != nil {
			h.asSpare = false // it takes the place of that caller
			started = g.standIn(h, n.taken) == nil
		}
		if started {
			r.lastAdded.Store(int64(now))
			l.oldest, l.rescues, r.changed = uintptr(unsafe.Pointer(g.oldest(l))), l.rescues+1, now
			return tick / 2
		}
		r.added.Add(-1)
	}
	return next
}

// rescueFrom gives a stand-in to the oldest job in l that may have one, and reports
// whether it did.
func (g *Group) rescueFrom(l *line, h hiring) bool {
	r, v := &g.rescuer, l.victim
	for {
		var n *Node
		var take func() *Node
		if v == nil {
			n = g.manager.Oldest()
			take = func() *Node { return n.taken() }
		} else if n = v.peek(func(n *Node) bool { return n.stale() || g.hasRoom(v, n) }); n != nil {
			take = func() *Node {
				if v.sched.Rob(func(job *Node) bool { return job == n && (n.stale() || g.hasRoom(v, n)) }) == nil {
					return nil
				}
				return n.taken()
			}
		} else if n = v.newestFork(); n != nil {
			take = n.taken
		}
		if n == nil {
			return false
		}
		if v != nil && n.stale() {
			take()
			continue
		}
		_, h.slot = n.limitedBy()
		switch err := g.standIn(h, take); {
		case err == errTaken:
			continue
		case err == nil && r.loops != nil:
			r.count(n, true)
			fallthrough
		default:
			r.refusal = err
			return err == nil
		}
	}
}

// newestFork returns a fork in w's deque that is part of no loop, or nil. It is for those
// that lie behind one that is.
func (w *Worker) newestFork() *Node {
	for n := range w.sched.Newest() {
		if _, limited := n.limitedBy(); !limited && n.phase() == ready {
			return n
		}
	}
	return nil
}

// limitedBy reports whether n is a branch, or a fork that package parallel has made. It
// returns the root of its run, or nil if that is far away.
func (n *Node) limitedBy() (root *Node, limited bool) {
	root = n
	for i := 0; root != nil && !root.is(owned); i++ {
		if root = root.parent.Load(); i == maxGenerations {
			root = nil
		}
	}
	return root, n.is(reused) || root != nil && root != n && root.is(aliased)
}

// hasRoom reports whether the job n of the victim v may have a stand-in.
func (g *Group) hasRoom(v *Worker, n *Node) bool {
	root, limited := n.limitedBy()
	if !limited || root == nil {
		return !limited
	}
	r := &g.rescuer
	if r.loops == nil {
		r.loops = make(map[*Node]*members)
		for w := range g.sched.Workers() {
			r.count(workerOf(w).shown.stolen.Load(), !w.Blocked())
		}
	}
	var m members
	if known := r.loops[root]; known != nil {
		m = *known
	}
	// The run's first goroutine is no thief. It counts as going, unless it is v and is not.
	if m.going++; v.sched.Blocked() && !v.shown.stolen.Load().within(root) {
		m.going--
	}
	size := g.manager.Size()
	return m.going < size && m.all+1 < size+MaxSpares
}

// count adds the thief of n, which may be nil, to the members of each run that n lies in.
func (r *rescuer) count(n *Node, going bool) {
	for i := 0; n != nil && i < maxGenerations; i++ {
		if n = n.parent.Load(); n != nil && n.is(owned) {
			m := r.loops[n]
			if m == nil {
				m = new(members)
				r.loops[n] = m
			}
			if m.all++; going {
				m.going++
			}
		}
	}
}

// within reports whether n, which may be nil, descends from root.
func (n *Node) within(root *Node) bool {
	return n != nil && !n.Settled() && needs{root: root, nested: true}.includes(n)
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

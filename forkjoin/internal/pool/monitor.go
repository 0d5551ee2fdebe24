package pool

import (
	"runtime"
	"time"

	"github.com/magpie/magpie/scheduler"
)

// Tick is the pool's part of each tick of its monitor.
func (m *manager) Tick() time.Duration {
	p := (*Pool)(m)
	if m.Pending() {
		p.measure()
	}
	next := p.group.Tick()
	p.warn()
	return min(next, p.entry.Tick(), p.keepFollowing())
}

// warn logs, once in the pool's life, that it may add nothing for its queued work.
func (p *Pool) warn() {
	switch {
	case p.warned:
	case p.group.OverBudget():
		p.warned = true
		go p.entry.Warn("magpie: work is queued behind busy workers, and the thread budget allows no more; "+
			"raise it with scheduler.SetThreadBudget", "queued", p.Queued(), "budget", scheduler.SetThreadBudget(-1))
	case p.group.Stalled():
		p.warned = true
		st := p.group.Scheduler().Stats()
		go p.entry.Warn("magpie: every worker is waiting, work is queued and no spare is left; "+
			"if the waits depend on that work, raise MaxSpares",
			"workers", p.Size(), "spares", st.Spares, "queued", st.Queued+int64(p.Queued()))
	}
}

// measure notes whether the pool is as wide as GOMAXPROCS. That takes a lock of Go's scheduler.
func (p *Pool) measure() {
	if wide := p.permanent || p.Size() >= runtime.GOMAXPROCS(0); p.group.Wide.Load() != wide {
		p.group.Wide.Store(wide)
	}
}

// followEvery is how often the default pool reads GOMAXPROCS while it has work.
const followEvery = 200 * time.Millisecond

// follow sizes the default pool to GOMAXPROCS, now and for as long as it is busy.
func (p *Pool) follow() {
	if p.following.Load() != 0 || !p.following.CompareAndSwap(0, int64(scheduler.Never)) {
		return
	}
	p.resize()
	if p.group.Bubbled() {
		p.following.Store(0) // endless ticks would hide a deadlock
		return
	}
	p.following.Store(int64(p.group.Scheduler().Now() + followEvery))
	p.group.Watch(followEvery)
}

// keepFollowing returns how soon follow needs a tick.
func (p *Pool) keepFollowing() time.Duration {
	due, sched := time.Duration(p.following.Load()), p.group.Scheduler()
	if due == 0 || due == scheduler.Never {
		return scheduler.Never
	}
	if left := due - sched.Now(); left > 0 {
		return left
	}
	p.resize() // for the runs that have come and gone meanwhile
	p.following.Store(0)
	if st := sched.Stats(); st.Active+st.Blocked > 0 {
		p.follow()
	}
	return scheduler.Never
}

// resize is for whoever has set following.
func (p *Pool) resize() {
	if n := runtime.GOMAXPROCS(0); n != p.Size() {
		p.size.Store(int32(n))
		p.group.Scheduler().Resize(n)
	}
}

package engine

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/magpie/magpie/internal/osthread"
)

// A Load is what Go's scheduler says of the whole process. It is only a hint.
type Load struct {
	Procs int
	Busy  int // goroutines that have a processor or want one, but for the reader
	Away  int // those in system calls or cgo
}

// A Gauge reads the Load. The zero Gauge is ready, for one goroutine at a time.
type Gauge struct{ samples [4]metrics.Sample }

// Read takes a lock of Go's scheduler, and another reader can hold it up. So the caller
// should hold no lock that a task could want.
func (g *Gauge) Read() Load {
	s := g.samples[:]
	s[0].Name, s[1].Name = "/sched/gomaxprocs:threads", "/sched/goroutines/running:goroutines"
	s[2].Name, s[3].Name = "/sched/goroutines/runnable:goroutines", "/sched/goroutines/not-in-go:goroutines"
	metrics.Read(s)
	count := func(i int) int { return int(s[i].Value.Uint64()) }
	return Load{Procs: count(0), Busy: max(count(1)+count(2)-1, 0), Away: count(3)}
}

// A census is the process's load, beside the number of a pool's goroutines.
type census struct {
	Load
	working int // those that have a task or look for one
}

func (g *Group) census() (c census) {
	if c.Procs = g.manager.Size(); !g.bubbled { // where a tick means that all are blocked
		c.Load = g.rescuer.gauge.Read()
	}
	c.Busy += int(g.dozing.Load()) // they will soon go on, or give up their slots
	c.working = g.sched.Working()
	return c
}

// yieldEvery trades the ticks that computing workers hold up against how soon it is noticed
// that they have turned to short sleeps.
const yieldEvery = 64 * time.Millisecond

// settledCensus is census for the start of a tick. Go fires the timers of one millisecond
// together, so workers that take short sleeps can look busy at every tick. It lets them go
// first.
func (g *Group) settledCensus(now time.Duration) census {
	r, c := &g.rescuer, g.census()
	if !g.Elastic || c.Busy != c.Procs || now < r.yield {
		return c
	}
	runtime.Gosched()
	if g.sched.Now()-now > tick {
		r.yield = now + yieldEvery
	}
	return g.census()
}

// starving reports whether a crowded machine explains why c shows too few goroutines busy. Go
// does not count a locked goroutine from when it hands that a processor until its thread runs.
func (g *Group) starving(c census) bool {
	size, starved, fed := g.manager.Size(), 0, 0
	for w := range g.sched.Workers() {
		th := workerOf(w).shown.thread.Load()
		if th == nil || th.shown.id.Load() == 0 {
			continue
		}
		if osthread.Starved(th.shown.id.Load()) {
			starved++
		} else if fed++; fed > c.Busy+1 {
			return false // so a pool that is blocked costs only a few looks
		}
	}
	return starved+fed > 0 && starved+g.census().Busy >= size // one may have run meanwhile
}

// blocked returns how many of the pool's goroutines must be blocked in Go, even if all
// that are busy or away are the pool's.
func (c census) blocked() int { return c.working - c.Busy - c.Away }

// undeclared reports whether some of those have not said that they would block.
func (g *Group) undeclared(c census) bool {
	return c.blocked() > 0 && c.blocked() > int(g.sched.Stats().Blocked)
}

// since returns what has been added to the census old. That tells what has become of the
// latest stand-ins, whatever the rest of the process is doing.
func (c census) since(old census) census {
	c.working, c.Busy, c.Away = c.working-old.working, max(c.Busy-old.Busy, 0), max(c.Away-old.Away, 0)
	return c
}

package main

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/scheduler"
)

// A lost wake-up shows as a deadlock: someone waits for a job that never runs.
var sleepScenarios = []scenario{
	// Each job arrives while the worker that ran the last is going to sleep.
	{"sleep-submit", 3, func() {
		c := newCrew(1+sim.Choose(2), 0)
		<-c.submit(nil)
		<-c.submit(nil)
		c.check()
	}},

	// Two jobs need a worker each, though only the first may wake one.
	{"sleep-burst", 2, func() {
		c := newCrew(2, 0)
		second := make(chan struct{})
		first := c.submit(func(*worker) { <-second })
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// A job waits for those that it pushes, so the other worker must steal them.
	{"sleep-push", 2, func() {
		c := newCrew(2, 0)
		<-c.submit(func(w *worker) {
			for range 2 {
				child := c.newJob(nil)
				w.Push(child)
				<-child.done
			}
		})
		c.check()
	}},

	// A job arrives as the only worker blocks, and needs a spare.
	{"sleep-block", 2, func() {
		c := newCrew(1, 1)
		second := make(chan struct{})
		first := c.submit(func(w *worker) {
			w.Block()
			<-second
			w.Unblock()
		})
		c.submit(func(*worker) { close(second) })
		<-first
		c.check()
	}},

	// A job arrives as the only spare retires.
	{"sleep-retire", 3, func() {
		c := newCrew(1, 1)
		gate := make(chan struct{})
		sim.Fixed(func() {
			c.submit(func(w *worker) {
				w.Block()
				<-gate
				w.Unblock()
			})
			<-c.submit(nil)
		})
		go sim.Elapse()
		sim.Yield()
		<-c.submit(nil)
		sim.Quiesce()
		sim.Fixed(func() { close(gate) })
		c.check()
	}},

	// A job arrives while a guest borrows the only worker.
	{"sleep-guest", 3, func() {
		c := newCrew(1, 0)
		go func() {
			if r := c.sched.Borrow(0, false); r != nil {
				r.Run(c.newJob(nil))
				r.(*runner).w.Leave()
			}
		}()
		<-c.submit(nil)
		c.check()
	}},

	// Stop comes while one worker goes to sleep and another is borrowed.
	{"sleep-stop", 2, func() {
		c := newCrew(2, 0)
		go c.sched.Borrow(0, false).(*runner).w.Leave()
		<-c.submit(nil)
		c.sched.Stop()
		<-c.sched.Done()
	}},
}

type worker = scheduler.Worker[job]

type job struct {
	id   int
	fn   func(*worker) // may be nil
	done chan struct{}
}

// A crew is a scheduler and the queue that is its Source.
type crew struct {
	sched   *scheduler.Scheduler[job]
	workers int
	ran     tally

	mu     sync.Mutex
	queue  []*job
	length atomic.Int32
}

func newCrew(workers, spares int) *crew {
	c := &crew{workers: workers}
	sim.Fixed(func() {
		var err error
		c.sched, err = scheduler.New(scheduler.Config{Workers: workers, MaxSpares: spares}, c)
		sim.Assert(err == nil, "%v", err)
	})
	return c
}

func (c *crew) newJob(fn func(*worker)) *job {
	c.ran = append(c.ran, 0)
	return &job{len(c.ran) - 1, fn, make(chan struct{})}
}

func (c *crew) submit(fn func(*worker)) (done <-chan struct{}) {
	j := c.newJob(fn)
	c.mu.Lock()
	c.queue = append(c.queue, j)
	c.length.Add(1)
	c.mu.Unlock()
	c.sched.Signal()
	return j.done
}

// check lets the scheduler come to rest, sees that it still works, and stops it.
func (c *crew) check() {
	sim.Quiesce()
	c.ran.once("run")
	sim.Fixed(func() {
		st := c.sched.Stats()
		sim.Assert(st.Active == 0 && st.Blocked == 0 && st.Queued == 0 && st.Idle == int64(c.workers)+st.Spares, "not at rest: %+v", st)
		<-c.submit(nil)
		c.sched.Stop()
		<-c.sched.Done()
	})
}

func (c *crew) NewRunner(w *worker) scheduler.Runner[job] { return &runner{c, w} }
func (c *crew) Pending() bool                             { return c.length.Load() > 0 }
func (c *crew) Shorthanded()                              {}

type runner struct {
	*crew
	w *worker
}

func (r *runner) Start()              {}
func (r *runner) Stop()               {}
func (r *runner) Idle() time.Duration { return -1 }
func (r *runner) Expire()             {}

func (r *runner) Poll() (j *job) {
	if !r.Pending() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) > 0 {
		j, r.queue = r.queue[0], r.queue[1:]
		r.length.Add(-1)
	}
	return j
}

func (r *runner) Run(j *job) {
	r.ran[j.id]++
	if j.fn != nil {
		j.fn(r.w)
	}
	close(j.done)
}

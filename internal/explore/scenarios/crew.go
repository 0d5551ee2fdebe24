package main

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/magpie/magpie/scheduler"
)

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
	living  int  // goroutines of workers
	hires   bool // a tick gives stand-ins to the queued jobs

	mu     sync.Mutex
	queue  []*job
	length atomic.Int32
}

// keepAlive is longer than any scenario waits for a job.
const keepAlive = time.Second

// newCrew returns a crew whose workers have started and parked.
func newCrew(workers, spares int) *crew {
	c := crewOf(scheduler.Config{Workers: workers, MaxSpares: spares, KeepAlive: keepAlive})
	sim.Fixed(func() {
		c.sched.WakeAll()
		sim.Quiesce()
	})
	return c
}

// crewOf returns a crew whose workers are dormant.
func crewOf(cfg scheduler.Config) *crew {
	c := &crew{workers: cfg.Workers}
	sim.Fixed(func() {
		var err error
		c.sched, err = scheduler.New(cfg, c)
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

// push adds a job that does nothing to the deque of w.
func (c *crew) push(w *worker) (done <-chan struct{}) {
	j := c.newJob(nil)
	w.Push(j)
	return j.done
}

// drain runs the jobs that are left in the deque of w.
func (c *crew) drain(w *worker) {
	for j := w.Pop(); j != nil; j = w.Pop() {
		c.run(w, j)
	}
}

func (c *crew) run(w *worker, j *job) {
	c.ran[j.id]++
	sim.Assert(c.ran[j.id] == 1, "%d was run twice", j.id)
	if j.fn != nil {
		j.fn(w)
	}
	close(j.done)
}

// borrow runs fn, which may be nil, as a borrowed worker, if it can have one and a slot.
func (c *crew) borrow(hint uint, force bool, fn func(*worker)) {
	if w := c.sched.Borrow(hint, force); w != nil {
		if w.Occupy(force) {
			w.Runner().Run(c.newJob(fn))
		}
		w.Leave()
	}
}

// block waits for done, without the slot of w.
func block(w *worker, done <-chan struct{}) {
	w.Block()
	<-done
	w.Unblock()
}

// check lets the scheduler come to rest, sees that it still works, and stops it.
func (c *crew) check() {
	rest()
	c.ran.once("run")
	sim.Fixed(func() {
		st := c.sched.Stats()
		sim.Assert(st.Active == 0 && st.Blocked == 0 && st.Queued == 0 && st.Idle >= int64(c.workers)+st.Spares, "not at rest: %+v", st)
		sim.Assert(c.sched.Free() == c.workers, "%d of %d slots are free", c.sched.Free(), c.workers)
		<-c.submit(nil)
		c.stop()
	})
}

// stop stops the scheduler, which must leave the whole thread budget free.
func (c *crew) stop() {
	c.sched.Stop()
	<-c.sched.Done()
	sim.Quiesce()
	assertBudgetFree()
}

func assertBudgetFree() {
	sim.Assert(osthread.Acquire(osthread.Budget()), "a thread was not given back to the budget")
	sim.Assert(osthread.Spent(), "a thread was given back to the budget twice")
}

func (c *crew) NewRunner(w *worker) scheduler.Runner[job] { return &runner{crew: c, w: w} }
func (c *crew) Pending() bool                             { return c.length.Load() > 0 }

func (c *crew) Tick() time.Duration {
	for c.hires && c.Pending() && !c.sched.Searching() {
		w, _ := c.sched.Hire(false)
		if j := w.Runner().Poll(); j != nil {
			w.Go(func() { w.Runner().Run(j) })
		} else {
			w.Leave()
		}
	}
	return scheduler.Never
}

type runner struct {
	scheduler.RunnerDefaults
	*crew
	w    *worker
	busy bool
}

func (r *runner) Start() { r.living++ }
func (r *runner) Stop()  { r.living-- }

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
	sim.Assert(!r.busy, "two goroutines are worker %d", r.w.Index())
	r.busy = true
	r.run(r.w, j)
	r.busy = false
}

package scheduler_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent")) // Go's own, on WebAssembly
}

type (
	job    func(*worker)
	worker = scheduler.Worker[job]
	config = scheduler.Config
	stats  = scheduler.Stats
)

// hooked makes threads differ from any other, so that no worker is lent.
var hooked = scheduler.Threads{OnStart: func(int) {}}

// A crew is a scheduler and the queue that is its Source.
type crew struct {
	*scheduler.Scheduler[job]
	queue testenv.Journal[*job]

	keepAlive                      atomic.Int64 // what Idle returns
	startup                        atomic.Int64 // how long Start takes
	onIdle                         atomic.Pointer[func()]
	onTick                         atomic.Pointer[func() time.Duration]
	starts, stops, expiries, ticks atomic.Int32
	tenured                        atomic.Bool // Expire does not retire
}

// start returns a crew that is stopped when the test ends.
func start(t *testing.T, cfg config) *crew {
	t.Helper()
	c := new(crew)
	c.keepAlive.Store(int64(scheduler.Never))
	var err error
	c.Scheduler, err = scheduler.New(cfg, c)
	require.NoError(t, err)
	t.Cleanup(func() {
		c.finish()
		assert.Equal(t, c.starts.Load(), c.stops.Load(), "calls of Start and of Stop")
	})
	return c
}

func (c *crew) finish() {
	c.Stop()
	<-c.Done()
}

func (c *crew) submit(j job) {
	c.queue.Add(&j)
	c.Signal()
}

// do submits j and waits for it.
func (c *crew) do(j job) {
	done := make(chan struct{})
	c.submit(func(w *worker) {
		defer close(done)
		j(w)
	})
	<-done
}

// occupy keeps n more workers busy until the gate that it returns is opened.
func (c *crew) occupy(t *testing.T, n int) gate {
	g := newGate(t)
	var started sync.WaitGroup
	started.Add(n)
	for range n {
		c.submit(func(*worker) {
			started.Done()
			g.Wait()
		})
	}
	started.Wait()
	return g
}

// block is occupy for one worker, which gives up its slot.
func (c *crew) block(t *testing.T) gate {
	g := newGate(t)
	c.submit(func(w *worker) { g.blocking(w) })
	synctest.Wait()
	return g
}

// census returns the Stats that are not running totals, once the bubble is quiet.
func (c *crew) census() stats {
	synctest.Wait()
	s := c.Stats()
	s.Steals, s.FailedSteals, s.Wakeups = 0, 0, 0
	return s
}

// borrow returns a borrowed worker that has a slot, or nil.
func (c *crew) borrow(hint uint, force bool) *worker {
	w := c.Borrow(hint, force)
	if w != nil && !w.Occupy(force) {
		w.Leave()
		return nil
	}
	return w
}

// goroutines returns how many workers have one, once the bubble is quiet.
func (c *crew) goroutines() int {
	synctest.Wait()
	return int(c.starts.Load() - c.stops.Load())
}

func (c *crew) NewRunner(w *worker) scheduler.Runner[job] { return &runner{c: c, w: w} }
func (c *crew) Pending() bool                             { return c.queue.Len() > 0 }

func (c *crew) Tick() time.Duration {
	c.ticks.Add(1)
	if fn := c.onTick.Load(); fn != nil {
		return (*fn)()
	}
	return scheduler.Never
}

type runner struct {
	scheduler.RunnerDefaults
	c *crew
	w *worker
}

func (r *runner) Start() {
	r.c.starts.Add(1)
	time.Sleep(time.Duration(r.c.startup.Load()))
}

func (r *runner) Stop()      { r.c.stops.Add(1) }
func (r *runner) Poll() *job { return r.c.queue.Take() }
func (r *runner) Run(j *job) { (*j)(r.w) }

// Idle calls onIdle once, between the worker's look for a job and its sleep.
func (r *runner) Idle() time.Duration {
	keepAlive := time.Duration(r.c.keepAlive.Load())
	if fn := r.c.onIdle.Swap(nil); fn != nil {
		(*fn)()
	}
	return keepAlive
}

func (r *runner) Expire() {
	if r.c.expiries.Add(1); !r.c.tenured.Load() {
		r.w.Retire()
	}
}

func nothing(*worker) {}

func push(w *worker, j job) *job {
	w.Push(&j)
	return &j
}

// bubble runs test with locked workers and with unlocked ones. Time is fake
// there, and a hang is a failure.
func bubble(t *testing.T, cfg config, test func(*testing.T, *crew)) {
	for _, cfg.Threads.Unlocked = range []bool{false, true} {
		t.Run(fmt.Sprint("locked=", !cfg.Threads.Unlocked), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, start(t, cfg)) })
		})
	}
}

// limitThreads sets the thread budget for one test, which must give it all back.
func limitThreads(t *testing.T, n int) {
	t.Cleanup(func() {
		assert.Equal(t, scheduler.SetThreadBudget(-1), testenv.FreeThreads(), "threads were not given back")
	})
	testenv.LimitThreads(t, n)
}

// A gate holds jobs up until it is opened, or the test ends.
type gate struct{ *testenv.Gate }

func newGate(t *testing.T) gate { return gate{testenv.GateFor(t)} }

// opener is a job that opens the gate.
func (g gate) opener(*worker) { g.Open() }

// opened reports whether the gate is open once the bubble is quiet.
func (g gate) opened() bool {
	synctest.Wait()
	return testenv.Closed(g.Done())
}

func (g gate) blocking(w *worker) {
	w.Block()
	defer w.Unblock()
	g.Wait()
}

// A journal records the order in which jobs run.
type journal[T any] struct{ testenv.Journal[T] }

// job returns a job that adds v.
func (j *journal[T]) job(v T) job { return func(*worker) { j.Add(v) } }

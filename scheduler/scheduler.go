// Package scheduler is the worker loop beneath magpie's pools and executors:
// threads, stealing, parking and spares. It knows jobs only as pointers.
//
// Most programs need just [Threads] and [SetThreadBudget] from here, and
// should use package forkjoin or executor for the rest.
//
// A worker runs the jobs in its own deque, newest first. When there are none it
// asks its [Runner] for outside work, then steals from random victims, polls
// for a bounded time, and parks.
//
// A scheduler has a number of slots, and a worker holds one while it runs or
// searches. A worker that blocks gives up its slot, so that a parked worker or
// a spare can stand in. It takes one back at once when it unblocks, even if
// that makes too many; the excess park as they finish their jobs.
package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/list"
	"golang.org/x/sys/cpu"
)

// A Source supplies a scheduler with outside work. Its methods are called from
// many goroutines.
type Source[J any] interface {
	// NewRunner returns the Runner of a new worker. It must not call the
	// scheduler.
	NewRunner(w *Worker[J]) Runner[J]

	// Pending reports whether a Runner's Poll would find a job. It must be
	// cheap and must not block. Call Signal after making it true.
	Pending() bool

	// Shorthanded is called when a job is queued and a slot is free, but no
	// worker can be woken or started.
	Shorthanded()
}

// A Runner runs one worker's jobs. Its methods are called on that worker.
type Runner[J any] interface {
	// Start and Stop bracket the life of the worker's goroutine. If a job
	// ends that goroutine with runtime.Goexit, another takes its place, and
	// they are called again.
	Start()
	Stop()

	// Poll returns the next outside job, or nil.
	Poll() *J

	// Run runs a job. It must not panic.
	Run(job *J)

	// Idle is called when the worker has run out of jobs. For a worker started
	// by Spawn, it returns how long to stay parked before a call of Expire,
	// which may call [Worker.Retire]. A negative time means for ever.
	Idle() time.Duration
	Expire()
}

// Config describes a scheduler.
type Config struct {
	Name string // for threads and log records

	// Workers is the number of slots, and of workers that New starts. If it
	// is 0, slots are unlimited and only Spawn starts workers.
	Workers int

	// MaxSpares limits the workers started to fill free slots.
	MaxSpares int

	// OnDemand starts a worker's goroutine only when it is needed, and ends it
	// once it has been parked for a quarter of a second.
	OnDemand bool

	Threads Threads
	Logger  *slog.Logger // nil means slog.Default()
}

// A Scheduler runs jobs of type *J on a set of workers.
type Scheduler[J any] struct {
	// Fixed by New.
	cfg     Config
	src     Source[J]
	cpus    []int         // what Pin chooses from
	napOver chan struct{} // holds a token to end a nap
	done    chan struct{} // closed when the last worker has stopped

	// Read by searching workers, and seldom written, under mu.
	table    table[J]
	stopping atomic.Bool
	alarms   atomic.Uint32 // calls of wakeAll
	slots    atomic.Int32
	seats    [seats]seat[J]
	_        cpu.CacheLinePad

	// Read whenever a job is published. See sleep.go for the protocol.
	searching atomic.Int32 // workers that hold a slot and look for a job
	free      atomic.Int32 // slots less active workers
	napping   atomic.Int32 // those that sleep between looks
	added     atomic.Int32 // workers whose slots were forced for outside work
	extra     atomic.Int32 // those of them that are active, and their active stand-ins
	wakeable  atomic.Bool  // a worker is listed as idle or a spare may start; written under mu
	_         cpu.CacheLinePad

	mu       sync.Mutex
	idle     list.List[*Worker[J]] // parked and lent workers: the latest first, spares last
	count    [kinds]int            // the workers in table, of each kind
	live     int                   // their sum
	threads  int                   // workers that have not retired
	reserved int                   // threads kept for Spawn
	retrying bool                  // a call of retry is to come
	past     Stats
}

// New returns a scheduler that takes outside work from src. It returns once
// cfg.Workers workers have run their start hooks and parked.
func New[J any](cfg Config, src Source[J]) (*Scheduler[J], error) {
	switch {
	case src == nil:
		return nil, errors.New("scheduler: nil Source")
	case cfg.Workers < 0 || cfg.MaxSpares < 0:
		return nil, fmt.Errorf("scheduler: negative Workers (%d) or MaxSpares (%d)", cfg.Workers, cfg.MaxSpares)
	case cfg.Workers > maxWorkers:
		return nil, fmt.Errorf("scheduler: %d workers exceed any thread budget, and the limit of %d for Unlocked ones", cfg.Workers, maxWorkers)
	}
	cpus, err := cfg.Threads.cpus()
	if err != nil {
		return nil, err
	}
	s := &Scheduler[J]{cfg: cfg, src: src, cpus: cpus, napOver: make(chan struct{}, 1), done: make(chan struct{})}
	s.slots.Store(int32(cmp.Or(cfg.Workers, math.MaxInt32)))
	s.free.Store(s.slots.Load())
	if err := s.Reserve(cfg.Workers); err != nil {
		return nil, err
	}
	if cfg.OnDemand && cfg.Workers > 0 {
		s.Resize(cfg.Workers)
		return s, nil
	}

	started := make(chan error)
	s.mu.Lock()
	for range cfg.Workers {
		s.startInSlot(permanent, nil, started) // cannot fail: the threads are reserved
	}
	s.mu.Unlock()
	for range cfg.Workers {
		err = cmp.Or(err, <-started)
	}
	if err != nil {
		s.Stop()
		<-s.done
		return nil, err
	}
	return s, nil
}

// maxWorkers makes New refuse an absurd size before it runs out of memory.
const maxWorkers = 1 << 20

// Spawn starts one more worker, which lives until it retires or the scheduler
// stops. It fails if the thread budget is spent.
func (s *Scheduler[J]) Spawn() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.startInSlot(spawned, nil, nil)
}

// Resize sets the number of slots of a scheduler that has OnDemand workers, and
// adds or removes idle workers to match, as far as the thread budget allows. It
// does nothing to any other scheduler, or if n is not positive.
func (s *Scheduler[J]) Resize(n int) {
	if !s.cfg.OnDemand || s.cfg.Workers == 0 || n <= 0 {
		return
	}
	n = min(n, maxWorkers)
	defer s.lastLook()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		return
	}
	s.free.Add(int32(n) - s.slots.Swap(int32(n)))
	for s.count[permanent] < n && s.hold(s.threads+1, s.reserved) == nil {
		w := s.newWorker(permanent)
		w.dormant = true
		s.markIdle(w)
	}
	for _, w := range slices.Backward(slices.Collect(s.table.all())) {
		if s.count[permanent] > n && w.dormant && w.take() {
			s.hold(s.threads-1, s.reserved)
			s.remove(w)
		}
	}
	s.hold(s.threads, 0)
}

// Stop makes each worker stop when it next runs out of jobs. It does not wait.
func (s *Scheduler[J]) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Swap(true) {
		return
	}
	s.closeIfStopped()
	s.wakeAll()
	for i := range s.seats {
		if w := s.seats[i].Load(); w != nil {
			s.dismiss(w)
		}
	}
}

// Done returns a channel that is closed after Stop, once every worker has run
// its stop hook and the threads are back in the budget.
func (s *Scheduler[J]) Done() <-chan struct{} { return s.done }

// closeIfStopped ends the scheduler's life if nothing is left. s.mu is held.
func (s *Scheduler[J]) closeIfStopped() {
	if s.live == 0 && s.stopping.Load() {
		s.hold(0, 0)
		close(s.done)
	}
}

func (s *Scheduler[J]) logger() *slog.Logger {
	return cmp.Or(s.cfg.Logger, slog.Default())
}

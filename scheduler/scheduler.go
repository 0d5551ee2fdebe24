package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/osthread"
	"golang.org/x/sys/cpu"
)

// Never stands for a delay that does not end.
const Never time.Duration = math.MaxInt64

// A Source supplies a scheduler with outside work. Its methods are called from
// many goroutines.
type Source[J any] interface {
	// NewRunner returns the Runner of a new worker. It must not call the
	// scheduler.
	NewRunner(w *Worker[J]) Runner[J]

	// Pending reports whether a Runner's Poll would find a job. It must be
	// cheap and must not block. Call Signal after making it true.
	Pending() bool

	// Tick is called by the monitor, one call at a time: within a few milliseconds of
	// a job's being left with no worker to come for it, when Watch has asked, and
	// at other times. It returns how soon it needs the next call, or Never.
	Tick() time.Duration
}

// A Runner runs one worker's jobs. Its methods are called on that worker. One that
// embeds [RunnerDefaults] needs only Poll and Run.
type Runner[J any] interface {
	// Start and Stop bracket the life of each of the worker's goroutines. If a job
	// ends one with runtime.Goexit, another takes its place.
	Start()
	Stop()

	// Poll returns the next outside job, or nil.
	Poll() *J

	// Run runs a job. It must not panic.
	Run(job *J)

	// Idle is called when the worker has run out of jobs. For a worker started
	// by Spawn, it returns how long to stay parked before a call of Expire,
	// which may call [Worker.Retire].
	Idle() time.Duration
	Expire()

	// Park is called when polling too has found nothing.
	Park()
}

// RunnerDefaults has the methods of a [Runner] other than Poll and Run. They do nothing.
type RunnerDefaults struct{}

func (RunnerDefaults) Start()              {}
func (RunnerDefaults) Stop()               {}
func (RunnerDefaults) Idle() time.Duration { return Never }
func (RunnerDefaults) Expire()             {}
func (RunnerDefaults) Park()               {}

// Config describes a scheduler.
type Config struct {
	Name string // for threads and log records

	// Workers is the number of slots, and of workers. If it is 0, slots are
	// unlimited and only Spawn starts workers.
	Workers int

	// MaxSpares limits the spares, and the stand-ins that are hired as spares.
	MaxSpares int

	// KeepAlive is how long a parked worker or spare keeps its goroutine. If it is 0,
	// they end as soon as they are idle. Workers with pinned threads or hooks keep
	// theirs from New until Stop.
	KeepAlive time.Duration

	Threads Threads
	Logger  *slog.Logger // nil means slog.Default()
}

// A Scheduler runs jobs of type *J on a set of workers.
type Scheduler[J any] struct {
	// Fixed by New.
	cfg     Config
	src     Source[J]
	cpus    []int           // what Pin chooses from
	lease   *osthread.Lease // its part of the thread budget; set under mu
	cleanup runtime.Cleanup // ends the lease, if the scheduler is dropped
	napOver chan struct{}   // holds a token to end a nap
	done    chan struct{}   // closed when the last worker has stopped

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
	blocked   atomic.Int32 // workers between Block and Unblock
	napping   atomic.Int32 // those that sleep between looks
	admitted  atomic.Bool  // see Admit
	wakeable  atomic.Bool  // a worker is listed as idle or a spare may start; written under mu
	_         cpu.CacheLinePad

	monitor monitor[J]
	_       cpu.CacheLinePad

	mu       sync.Mutex
	idle     list.List[*Worker[J]] // parked and lent workers: the latest first, spares last
	count    [kinds]int            // the workers in table, of each kind
	live     int                   // their sum
	threads  int                   // those that draw on the budget
	reserved int                   // threads kept for Spawn
	past     Stats
}

// New returns a scheduler that takes outside work from src. It sets the workers'
// threads aside, until it has stopped or been collected. If they are pinned or have
// hooks, it returns once they have started and parked.
func New[J any](cfg Config, src Source[J]) (*Scheduler[J], error) {
	switch {
	case src == nil:
		return nil, errors.New("scheduler: nil Source")
	case cfg.Workers < 0 || cfg.MaxSpares < 0 || cfg.KeepAlive < 0:
		return nil, fmt.Errorf("scheduler: negative Workers (%d), MaxSpares (%d) or KeepAlive (%v)", cfg.Workers, cfg.MaxSpares, cfg.KeepAlive)
	case cfg.Workers > maxWorkers:
		return nil, fmt.Errorf("scheduler: %d workers exceed any thread budget, and the limit of %d for Unlocked ones", cfg.Workers, maxWorkers)
	}
	cpus, err := cfg.Threads.cpus()
	if err != nil {
		return nil, err
	}
	cfg.Threads.Unlocked = cfg.Threads.Unlocked || !osthread.CanLock
	s := &Scheduler[J]{cfg: cfg, src: src, cpus: cpus, lease: new(osthread.Lease), napOver: make(chan struct{}, 1), done: make(chan struct{})}
	s.monitor.init(s)
	s.slots.Store(int32(cmp.Or(cfg.Workers, math.MaxInt32)))
	s.free.Store(s.slots.Load())
	if err := s.Reserve(cfg.Workers); err != nil {
		return nil, err
	}
	s.cleanup = runtime.AddCleanup(s, (*osthread.Lease).End, s.lease)
	if !cfg.Threads.custom() {
		s.Resize(cfg.Workers)
		return s, nil
	}

	started := make(chan error)
	s.mu.Lock()
	for range cfg.Workers {
		w, _ := s.newWorker(permanent) // cannot fail: the threads are reserved
		w.started.Store(&started)
		s.free.Add(-1)
		w.start()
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
	w, err := s.newWorker(spawned)
	if err == nil {
		s.free.Add(-1)
		s.past.Wakeups++
		w.start()
	}
	return err
}

// Resize sets the number of slots, and adds or removes idle workers to match, as far
// as the thread budget allows. It does nothing if n is not positive, if slots are
// unlimited, or if the workers have pinned threads or hooks.
func (s *Scheduler[J]) Resize(n int) {
	if n <= 0 || s.cfg.Workers == 0 || s.cfg.Threads.custom() {
		return
	}
	n = min(n, maxWorkers)
	s.mu.Lock()
	changed := int32(n) - s.slots.Swap(int32(n))
	s.free.Add(changed)
	for s.count[permanent] < n {
		w, err := s.newWorker(permanent)
		if err != nil {
			break
		}
		w.dormant = true
		s.markIdle(w)
	}
	for _, w := range slices.Backward(slices.Collect(s.table.all())) {
		if s.count[permanent] > n && w.dormant && w.take() {
			s.remove(w)
		}
	}
	s.hold(s.threads, 0)
	s.mu.Unlock()
	if changed != 0 {
		s.lastLook()
	}
}

// Stop makes each worker stop when it next runs out of jobs. It does not wait.
// No worker, spare or stand-in is added afterwards, so let jobs that wait for one
// another finish first.
func (s *Scheduler[J]) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Swap(true) {
		return
	}
	s.closeIfStopped()
	s.wakeAll()
	s.endNap()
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
		s.cleanup.Stop()
		s.monitor.stop()
		close(s.done)
	}
}

func (s *Scheduler[J]) logger() *slog.Logger {
	return cmp.Or(s.cfg.Logger, slog.Default())
}

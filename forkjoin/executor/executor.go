// Package executor runs independent tasks on a bounded set of workers, with a
// queue, a policy for overload, timers and an orderly shutdown.
//
// A task is admitted by the first of these steps that applies:
//
//  1. If the executor is shut down, the task is refused with [ErrShutdown].
//  2. If there are fewer than Core workers, a new one takes it.
//  3. If a worker is idle or the queue has room, it goes there.
//  4. If there are fewer than Max workers, a new one takes it.
//  5. Otherwise the [Policy] decides.
//
// A function that [Executor.Execute] has accepted runs, as it would in a go
// statement, even if its context ends first. A task with a future is dropped if its
// context ends before it starts.
//
// A task that waits for a task still queued in its own executor runs it itself.
// If the wait could end first, as one with a timeout or through [forkjoin.Any] can, a
// stand-in runs it once every worker is waiting. A wait for tasks that could never
// end returns a [*forkjoin.DeadlockError].
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
	"github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/internal/spin"
	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

var (
	// ErrRejected matches the error for a task that a full executor refused.
	ErrRejected = errors.New("executor: task rejected")

	// ErrDiscarded fails the future of a task that a policy discarded.
	ErrDiscarded = errors.New("executor: task discarded")

	// ErrShutdown is the error for a task that was refused or dropped because
	// the executor is shut down.
	ErrShutdown = errors.New("executor: shut down")

	errNilFunc     = errors.New("executor: nil function")
	errNilExecutor = errors.New("executor: nil Executor, or one that New did not make")
)

// An Executor runs tasks. Make one with [New], and close it when done. Its
// methods are safe for concurrent use.
type Executor struct {
	// Fixed by New.
	cfg      Config // Core and Max are only the first values
	capacity int
	epoch    time.Time // times are durations since this
	group    engine.Group
	entry    inspect.Entry
	sched    *scheduler.Scheduler[engine.Node]
	pacer    *pacer // nil unless the queue is Handoff
	blocks   bool   // the policy is Block
	onDonePC uintptr
	stopper  *scope.Stopper // apart, so that a task's context keeps no executor alive
	_        cpu.CacheLinePad

	// The context that was last made for a task, for the next to share.
	latest atomic.Pointer[scope.Lasting]
	_      cpu.CacheLinePad

	// Copies of guarded state, for idle workers. unlock keeps them current.
	pending atomic.Bool // handed is not empty
	surplus atomic.Bool // workers > kept()
	_       cpu.CacheLinePad

	// One lock covers admission and retirement, so that a worker cannot retire
	// from under a task. While a worker is idle, queue is empty.
	mu        sync.Mutex
	core, max int
	workers   int
	busy      int     // workers that have a task
	warm      int     // workers that have had one since they last parked
	handed    backlog // tasks that an idle or new worker is to take
	queue     backlog
	state     state
	counts    counts

	// What unlock has to do once the lock is free.
	signal  bool
	readied bool // see engine.Group.Readied
	settled []*engine.Node

	settling  int // calls of unlock that are doing so, which termination waits for
	reporting int // workers that have a call of OnDone to finish, likewise
	lent      int // tasks that a submitter, a waiter or a stand-in is running, likewise

	delayed  backlog          // by when they are due
	local    int              // tasks in workers' deques
	inDeques list.List[*task] // those, oldest first
	passed   int              // tasks begun since one of those was last given a turn
	stages   list.List[*task] // those whose input has not settled
	blocked  list.List[*gate] // submitters waiting for room
	series   list.List[*task] // periodic tasks
	futures  futures
	watcher  scope.Watcher
	visitors visitors
	waits    Histogram
	clock    clock
	mail     mail
	spawnErr error // why the last worker could not start, if it could not
}

type state uint8

const (
	open state = iota
	shutDown
	terminated
)

// New returns an executor. It starts no worker until a task arrives, but sets
// aside Core threads, or one, of [scheduler.SetThreadBudget]. If the settings
// cannot work, the error says how to mend them.
func New(cfg Config) (*Executor, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if cfg.OnFull == nil {
		cfg.OnFull = Abort
	}
	e := &Executor{cfg: cfg, capacity: cfg.Queue.capacity(), epoch: time.Now()}
	e.core, e.max = cfg.Core, cmp.Or(cfg.Max, cfg.Core)
	e.queue.lifo, e.queue.ranked = cfg.Queue.kind == lifoKind, cfg.Queue.kind == priorityKind
	e.delayed.ranked = true
	e.visitors = make(visitors)
	if e.capacity == 0 {
		e.pacer = newPacer()
	}
	e.mail.courier = e.courier
	e.blocks, e.onDonePC = engine.PC(cfg.OnFull) == engine.PC(Block), engine.PC(cfg.OnDone)

	err := e.group.Open(scheduler.Config{Name: cfg.Name, Threads: cfg.Threads, Logger: cfg.Logger}, (*manager)(e), nil)
	if err != nil {
		return nil, err
	}
	e.sched = e.group.Scheduler()
	e.stopper = scope.NewStopper(e.group.Values(context.Background()).Labels)
	e.entry.Add(&e.group, e.describe)
	if err := e.reserve(e.core); err != nil {
		e.Shutdown()
		return nil, err
	}
	return e, nil
}

// reserve sets aside the threads of the core workers, and always one, so that
// an accepted task never finds the budget spent and no worker to run it.
func (e *Executor) reserve(core int) error {
	if err := e.sched.Reserve(max(core, 1)); err != nil {
		return fmt.Errorf("executor: Core is %d: %w", core, err)
	}
	return nil
}

// Resize sets Core and Max, by the rules of [New]. New core workers start at
// once for any tasks that wait. Workers beyond max finish their tasks and retire.
func (e *Executor) Resize(core, max int) error {
	if err := e.cfg.checkSizes(core, max); err != nil {
		return err
	}
	e.lock()
	defer e.unlock()
	if e.state != open {
		return ErrShutdown
	}
	if err := e.reserve(core); err != nil {
		return err
	}
	e.core, e.max = core, cmp.Or(max, core)
	e.rebalance()
	for e.workers < e.core && e.idle() < e.local && e.spawn() {
		// The new worker will steal its task.
	}
	e.publish()
	e.sched.WakeAll() // idle workers may have to retire, now or later
	return nil
}

// kept returns how many workers stay however long they are idle. e.mu is held.
func (e *Executor) kept() int {
	if e.cfg.CoreTimeout {
		return 0
	}
	return e.core
}

// backoffRounds is the longest pause between two tries at the lock, in rounds
// of polling. Staying away lets the holder go on for many tasks with the state
// in its own cache, and a locked thread that sleeps on a mutex takes 60 µs to
// wake. It was set by the burst benchmark.
const backoffRounds = 128

func (e *Executor) lock() {
	if !e.mu.TryLock() {
		e.lockSlow()
	}
}

func (e *Executor) lockSlow() {
	for rounds := 2; rounds <= backoffRounds && spin.Limit() > 0; rounds *= 4 {
		for range rounds {
			spin.Pause()
		}
		if e.mu.TryLock() {
			return
		}
	}
	e.mu.Lock()
}

// unlock releases e.mu, and then does what could not be done under it: waking
// a worker, settling futures, and stopping the workers after the last task.
func (e *Executor) unlock() {
	e.publish()
	if e.warm == 0 && e.handed.live == 0 || e.state != open {
		e.forgetContext()
	}
	if !e.signal && !e.readied && len(e.settled) == 0 && e.state != shutDown {
		e.mu.Unlock()
		return
	}
	// A worker may have taken what was handed out for another, who need not then wake.
	signal, readied := e.signal && e.handed.live > 0, e.readied
	var room [4]*engine.Node
	settled := append(room[:0], e.settled...)
	if clear(e.settled); cap(e.settled) > len(room) {
		e.settled = nil
	}
	e.signal, e.readied, e.settled = false, false, e.settled[:0]
	if len(settled) > 0 {
		e.settling++
	}
	end := e.state == shutDown && e.busy+e.waiting()+e.delayed.live+e.settling+e.reporting+e.mail.couriers+e.lent == 0
	if end {
		e.state, e.workers = terminated, 0
	}
	e.mu.Unlock()

	if signal {
		e.sched.Signal()
	}
	if readied {
		e.group.Readied()
	}
	if len(settled) > 0 {
		for _, n := range settled {
			n.Settle()
		}
		e.lock()
		e.settling--
		e.unlock()
	}
	if end {
		e.stopper.Retire()
		e.entry.Remove()
		e.group.End()
	}
}

func (e *Executor) publish() {
	if pending := e.handed.live > 0; e.pending.Load() != pending {
		e.pending.Store(pending)
	}
	if surplus := e.workers > e.kept(); e.surplus.Load() != surplus {
		e.surplus.Store(surplus)
	}
	if e.pacer != nil {
		e.wakePacer()
	}
}

// settle has unlock settle the seized node n, if it is not nil. e.mu is held.
func (e *Executor) settle(n *engine.Node) {
	if n != nil {
		e.settled = append(e.settled, n)
	}
}

// waiting returns the number of tasks that need only a worker. e.mu is held.
func (e *Executor) waiting() int { return e.handed.live + e.queue.live + e.local }

package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// Config describes an executor. Start from [Fixed], [Cached], [Single] or
// [WorkStealing], or fill one in.
type Config struct {
	// Name appears in thread names, labels, logs and errors.
	// Empty means "executor-" and a number.
	Name string

	// Core workers start one by one as tasks arrive, and stay. More start, up
	// to Max, only when the queue is full. Max 0 means Core.
	Core, Max int

	KeepAlive time.Duration // idle time after which a worker beyond Core retires
	Queue     Queue         // the zero value is Unbounded()
	OnFull    Policy        // nil means Abort

	// Ordered runs one task at a time, strictly in queue order: never on its
	// submitter, nor out of turn for a task that waits for it. Max must be 1.
	Ordered bool

	Threads forkjoin.Threads
	Logger  *slog.Logger // nil means slog.Default()

	// CoreTimeout lets core workers too retire after KeepAlive. They start
	// again as tasks arrive, and their threads stay set aside.
	CoreTimeout bool

	// OnDone is called once for each accepted task, whether it ran or not, with
	// the context that it was submitted with. Calls may overlap, and may come
	// after the task's future has settled. Termination waits for them.
	//
	// No lock is held, so OnDone may call the executor. Keep it short: a worker
	// calls it between two tasks. A panic or runtime.Goexit in it is logged.
	OnDone func(context.Context, Event)
}

// Fixed describes n workers with an unbounded queue.
func Fixed(n int) Config { return Config{Core: n, Max: n} }

// Cached describes an executor with no queue, which starts a worker when all the
// others are running tasks and retires it after 60 idle seconds. It grows as far
// as the thread budget allows, or without limit if its Threads are Unlocked.
// A program that lowers debug.SetMaxThreads must lower that budget too.
func Cached() Config {
	return Config{Max: math.MaxInt, KeepAlive: 60 * time.Second, Queue: Handoff()}
}

// Single describes one worker that runs tasks in the order of submission.
func Single() Config { return Config{Core: 1, Max: 1, Ordered: true} }

// WorkStealing describes n workers with a [Stealing] queue.
func WorkStealing(n int) Config { return Config{Core: n, Max: n, Queue: Stealing()} }

// check returns why cfg cannot work, if it cannot.
func (cfg *Config) check() error {
	switch q := cfg.Queue; {
	case cfg.KeepAlive < 0:
		return fmt.Errorf("executor: negative KeepAlive (%v): use 0 to retire extra workers at once", cfg.KeepAlive)
	case q.kind == boundedKind && q.size <= 0:
		return fmt.Errorf("executor: Bounded(%d) has no room: use a positive size, Handoff or Unbounded", q.size)
	case q.size < 0:
		return fmt.Errorf("executor: negative queue size (%d): use a positive size, or 0 for no bound", q.size)
	case cfg.Ordered && q.kind == stealingKind:
		return errors.New("executor: a Stealing queue has no order: clear Ordered or use another Queue")
	}
	return cfg.checkSizes(cfg.Core, cfg.Max)
}

// checkSizes returns why the given sizes cannot work with the rest of cfg.
func (cfg *Config) checkSizes(core, max int) error {
	switch size := cmp.Or(max, core); {
	case core < 0 || max < 0:
		return fmt.Errorf("executor: negative Core (%d) or Max (%d): use 0 or more", core, max)
	case size == 0:
		return errors.New("executor: Core and Max are both 0, so no task could run: set either to 1 or more")
	case size < core:
		return fmt.Errorf("executor: Max (%d) is below Core (%d): raise Max, or use 0 to mean Core", max, core)
	case size > core && cfg.Queue.capacity() == unbounded:
		return fmt.Errorf("executor: Max (%d) is above Core (%d), but an unbounded queue never fills, "+
			"so the extra workers would never start: bound the Queue, or make Core equal to Max", max, core)
	case size > 1 && cfg.Ordered:
		return fmt.Errorf("executor: Ordered runs one task at a time, not %d: use 1 worker, or clear Ordered", size)
	}
	return nil
}

// A Queue says how tasks wait for a worker. It is only a description, and may
// be used for any number of executors.
type Queue struct {
	kind queueKind
	size int
}

type queueKind uint8

const (
	unboundedKind queueKind = iota
	boundedKind
	handoffKind
	lifoKind
	priorityKind
	stealingKind
)

// Unbounded is first in, first out, and never full.
func Unbounded() Queue { return Queue{} }

// Bounded is first in, first out, and holds n tasks, which must be positive.
func Bounded(n int) Queue { return Queue{boundedKind, n} }

// Handoff holds nothing: a task is accepted only if a worker is idle or can start.
// Before it starts one beyond Core, a submission waits briefly for any that is
// starting or finishing, so a burst of short tasks needs only a few workers.
func Handoff() Queue { return Queue{kind: handoffKind} }

// LIFO is last in, first out, and holds n tasks, or any number if n is 0.
func LIFO(n int) Queue { return Queue{lifoKind, n} }

// Priority runs the highest [WithPriority] first, and equals in the order of
// submission. It holds n tasks, or any number if n is 0.
func Priority(n int) Queue { return Queue{priorityKind, n} }

// Stealing is unbounded and has no order. A task's own submissions go on its
// worker's deque, where that worker takes the newest and idle ones steal the
// oldest. Now and then the oldest gets a turn even if none is idle, so no task
// starves.
func Stealing() Queue { return Queue{kind: stealingKind} }

const unbounded = math.MaxInt

func (q Queue) capacity() int {
	if q.kind == handoffKind {
		return 0
	}
	return cmp.Or(q.size, unbounded)
}

// An Option describes one task. The zero Option does nothing.
type Option struct {
	name          string
	priority      int
	named, ranked bool
}

// WithName names a task in errors, logs, labels, traces and dumps.
func WithName(name string) Option { return Option{name: name, named: true} }

// WithPriority sets a task's priority, which is otherwise 0. Higher runs first.
// Only a [Priority] queue takes notice.
func WithPriority(p int) Option { return Option{priority: p, ranked: true} }

package chaos

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
)

// groupPrefix begins the name of every pool and executor.
const groupPrefix = "chaos-"

var (
	errInjected   = errors.New("injected fault")
	errSeriesOver = errors.New("last run of a series")
)

// traits say what a program may do, and so which errors it may see.
type traits struct {
	faults   bool // errors, panics, Goexit and cancellation
	closes   bool // pools and executors are closed while in use
	cycles   bool // a task may join any future, not just one that comes before it
	tangled  bool // executors' tasks may wait for anything, not just their children
	noBudget bool // the thread budget is spent once the pools are made
	shares   bool // callers and tasks hold locks, fill OnceValues and sleep across calls
}

// A program is generated whole, and then runs once.
type program struct {
	// Fixed by generate.
	traits
	seed      uint64
	outline   strings.Builder
	poolCfgs  []forkjoin.Config
	execCfgs  []executorConfig
	resources []*resource // by rank, from 1
	callers   []*unit
	units     []*unit
	futures   []*unit // those that may get a future, each after all that it contains
	made      map[string]*atomic.Int64
	closeSoon bool // close without first waiting for detached work

	// Fixed before the callers start.
	pools     []*forkjoin.Pool
	executors []*executor.Executor

	open    atomic.Int64 // units that are running, and goroutines about to
	events  atomic.Int64 // starts and ends of units
	hooks   atomic.Int64 // calls of OnStart, less those of OnStop
	waiting atomic.Value // what run is waiting for, as a string
	shared  sync.Mutex   // held by tasks across their joins

	mu       sync.Mutex
	problems []string
	cancels  []context.CancelFunc
}

func (p *program) run() {
	if err := p.start(); err != nil {
		p.errorf("%v", err)
		return
	}
	if p.noBudget {
		defer scheduler.SetThreadBudget(scheduler.SetThreadBudget(0))
	}
	p.waiting.Store("its callers")
	var callers sync.WaitGroup
	for _, u := range p.callers {
		callers.Go(func() { u.call(nil, context.Background()) })
	}
	callers.Wait()
	if !p.closeSoon {
		p.await("its detached work", p.atRest)
	}
	p.stop()
	p.await("the work that outlived Close", p.atRest)

	for _, u := range p.units {
		u.audit()
	}
	for i := range p.executors {
		p.auditExecutor(i)
	}
	if n := p.hooks.Load(); n != 0 {
		p.errorf("OnStart was called %d times more than OnStop", n)
	}
	for _, cancel := range p.cancels {
		cancel()
	}
}

func (p *program) start() error {
	for _, cfg := range p.poolCfgs {
		pool, err := forkjoin.New(cfg)
		if err != nil {
			return err
		}
		p.pools = append(p.pools, pool)
	}
	for _, cfg := range p.execCfgs {
		e, err := executor.New(cfg.Config)
		if err != nil {
			return err
		}
		p.executors = append(p.executors, e)
	}
	return nil
}

func (p *program) stop() {
	p.waiting.Store("Close")
	for _, pool := range p.pools {
		if err := pool.Close(); err != nil {
			p.errorf("closing a pool: %v", err)
		}
	}
	for _, e := range p.executors {
		if err := e.Close(); err != nil || !e.IsTerminated() {
			p.errorf("an executor did not terminate in Close: %v", err)
		}
	}
}

// atRest reports whether every future has settled, and nothing runs or is to.
func (p *program) atRest() bool {
	before := p.events.Load()
	if p.open.Load() > 0 || len(p.unsettled()) > 0 {
		return false
	}
	for _, e := range p.executors {
		if s := e.Stats(); s.Active+s.Queued+s.Delayed > 0 {
			return false
		}
	}
	return p.events.Load() == before
}

func (p *program) unsettled() []*unit {
	return slices.DeleteFunc(slices.Clone(p.futures), func(u *unit) bool {
		f := u.future()
		return f == nil || testenv.Settled(f)
	})
}

// await polls until done reports true. The watchdog bounds it.
func (p *program) await(what string, done func() bool) {
	p.waiting.Store(what)
	for i := 0; !done(); i++ {
		if i < 200 {
			runtime.Gosched()
		} else {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

func (p *program) describeHang() string {
	running := slices.DeleteFunc(slices.Clone(p.units), func(u *unit) bool { return u.runs.Load() == u.ends.Load() })
	return fmt.Sprintf("-cpu %d -chaos.seed %d: the program hangs, waiting for %s\nrunning: %v\nunsettled: %v\n%s\n\n%s",
		runtime.GOMAXPROCS(0), p.seed, p.waiting.Load(), running, p.unsettled(), strings.Join(p.findings(), "\n"), &p.outline)
}

func (p *program) errorf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.problems = append(p.problems, fmt.Sprintf(format, args...))
}

func (p *program) findings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.problems)
}

// vet reports err, which who has met, if the program gave no cause for it.
func (p *program) vet(who any, err error) {
	if err != nil && !p.explains(err) {
		p.errorf("%v met an error that the program cannot cause: %v", who, err)
	}
}

func (p *program) explains(err error) bool {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	if e, ok := errors.AsType[*forkjoin.PanicError](err); ok {
		return p.faults && (e.Value == errInjected || fmt.Sprint(e.Value) == "runtime.Goexit was called")
	}
	if e, ok := errors.AsType[*forkjoin.DeadlockError](err); ok {
		return (p.cycles || p.tangled) && len(e.Cycle) > 0
	}
	return is(errSeriesOver, executor.ErrRejected, executor.ErrDiscarded) ||
		p.faults && is(errInjected, context.Canceled, context.DeadlineExceeded) ||
		p.closes && is(forkjoin.ErrClosed, executor.ErrShutdown, context.Canceled)
}

// A vetter is a log handler that vets the errors in its records.
type vetter struct{ p *program }

func (v vetter) Enabled(context.Context, slog.Level) bool { return true }
func (v vetter) WithAttrs([]slog.Attr) slog.Handler       { return v }
func (v vetter) WithGroup(string) slog.Handler            { return v }

func (v vetter) Handle(_ context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		// A pool says so when the budget keeps a run from starting.
		if err, ok := attr.Value.Any().(error); ok && !(v.p.noBudget && strings.Contains(err.Error(), "thread budget")) {
			v.p.vet("the log", err)
		}
	}
	return nil
}

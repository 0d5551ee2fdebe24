package engine

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/scheduler"
	"golang.org/x/sys/cpu"
)

// A Pool is a group that runs fork/join tasks. forkjoin.Pool is defined over
// it, so it must have no exported or embedded field.
type Pool struct {
	group     Group
	workers   int
	spares    bool // whether it may have any
	permanent bool // the default pool

	helpers  atomic.Int32 // sleeping waiters that have offered help
	visitors sleepers     // other groups' tasks that want a slot, to run what they await
	opaque   atomic.Int32
	warned   atomic.Bool
	queue    queue

	_    cpu.CacheLinePad
	runs atomic.Int64 // oneRun for each accepted run that has not ended, plus closing
	_    cpu.CacheLinePad
}

const (
	closing = 1
	oneRun  = 2
)

// DefaultSpares is the number of spares that a pool may have unless told.
const DefaultSpares = 256

// NewPool starts a pool.
func NewPool(cfg scheduler.Config) (*Pool, error) {
	p := &Pool{workers: cfg.Workers, spares: cfg.MaxSpares > 0}
	p.queue.init(p)
	if err := p.group.Open(cfg, (*source)(p), nil); err != nil {
		return nil, err
	}
	return p, nil
}

var defaultPool struct {
	once sync.Once
	pool *Pool
}

// Default returns the default pool, which it starts on first use.
func Default() *Pool {
	defaultPool.once.Do(func() {
		cfg := scheduler.Config{Name: "default", Workers: runtime.GOMAXPROCS(0), MaxSpares: DefaultSpares}
		p, err := NewPool(cfg)
		if err != nil {
			// The thread budget is spent, and there is nobody to tell. Plain
			// goroutines need none of it, so this cannot fail.
			cfg.Threads.Unlocked = true
			p, _ = NewPool(cfg)
		}
		p.permanent = true
		defaultPool.pool = p
	})
	return defaultPool.pool
}

// Group returns the pool as a group.
func (p *Pool) Group() *Group { return &p.group }

// Size returns the number of tasks meant to run at once.
func (p *Pool) Size() int { return p.workers }

// Queued returns the number of runs that wait for a worker.
func (p *Pool) Queued() int { return int(p.queue.length.Load()) }

// Close refuses new runs, waits for the accepted ones, and stops the workers.
func (p *Pool) Close() error {
	if p.permanent {
		return nil
	}
	if p.runs.Or(closing) == 0 {
		p.stop()
	}
	return p.group.AwaitStop(context.Background())
}

func (p *Pool) stop() {
	p.queue.timer.Stop()
	p.group.End()
}

// acquire counts a run as accepted, if p admits it.
func (p *Pool) acquire(nested func() bool) bool {
	for {
		runs := p.runs.Load()
		if !admits(runs, nested) {
			return false
		}
		if p.runs.CompareAndSwap(runs, runs+oneRun) {
			return true
		}
	}
}

func (p *Pool) release() {
	if p.runs.Add(-oneRun) == closing {
		p.stop()
	}
}

// admits reports whether a pool with the given count takes another run. While
// it closes, it takes only those nested in the runs that it has accepted.
func admits(runs int64, nested func() bool) bool {
	return runs&closing == 0 || runs != closing && nested()
}

// encloses reports whether ctx or the calling task comes from a run of p.
func (p *Pool) encloses(ctx context.Context) bool {
	for r, _ := ctx.Value(runKey{}).(*run); r != nil; r = r.outer {
		if r.pool == p && r.holds.Load() > 0 {
			return true
		}
	}
	if t := currentTask(); t != nil {
		for n := t.w.current; n != nil; n = n.parent.Load() {
			if n.group() == &p.group {
				return true
			}
		}
	}
	return false
}

// enter borrows a worker, as scheduler.Enter does.
func (p *Pool) enter(create bool) *Worker {
	r, _ := p.group.sched.Enter(create).(*runner)
	if r == nil {
		return nil
	}
	return &r.Worker
}

// source is a pool as a scheduler.Source.
type source Pool

func (s *source) NewRunner(sched *scheduler.Worker[Node]) scheduler.Runner[Node] {
	r := new(runner)
	r.Init(&s.group, sched)
	r.pool = (*Pool)(s)
	return r
}

func (s *source) Pending() bool { return s.queue.length.Load() > 0 }

func (s *source) Shorthanded() {
	rescued := false
	for n := s.visitors.count.Load(); n > 0 && s.visitors.wakeOne(); n-- {
		rescued = true
	}
	if !rescued && s.opaque.Load() > 0 {
		(*Pool)(s).warnStall()
	}
}

// warnStall logs, once in the pool's life, that no worker is left to run its work.
func (p *Pool) warnStall() {
	if p.warned.Load() {
		return
	}
	if st := p.group.sched.Stats(); st.Active == 0 && !p.warned.Swap(true) {
		p.group.Logger().Warn("magpie: every worker is waiting, work is queued and no spare is left; "+
			"if the waits depend on that work, raise MaxSpares or the thread budget",
			"pool", p.group.name, "workers", p.workers, "spares", st.Spares, "queued", st.Queued+p.queue.length.Load())
	}
}

// runner is a pool's worker as a scheduler.Runner.
type runner struct{ Worker }

func (r *runner) Poll() *Node { return r.pool.queue.pop() }

func (r *runner) Run(n *Node) {
	if n.take() {
		if n.kind != rootKind {
			n.countSteal()
		}
		r.Serve(n)
	}
}

func (r *runner) Idle() time.Duration {
	r.Rest()
	return -1
}

func (r *runner) Expire() {}

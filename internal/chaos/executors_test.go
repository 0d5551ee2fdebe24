package chaos

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

func executorMoves() []move {
	some := func(g *generator, at place) bool { return len(g.p.execCfgs) > 0 && !at.local }
	return []move{
		{"Submit", 6, func(g *generator, at place) bool { return some(g, at) || g.mayAwaitChildren(at) }, (*generator).submit},
		{"Execute", 3, some, (*generator).execute},
		{"executor.Then", 2, some, (*generator).executorThen},
		{"series", 1, some, (*generator).series},
		{"Resize", 1, some, (*generator).resize},
		{"shut down", 1, func(g *generator, at place) bool { return some(g, at) && g.p.closes }, (*generator).shutDown},
	}
}

type executorConfig struct {
	executor.Config
	policy  string
	bounded bool
	running *atomic.Int32 // tasks, if Ordered
}

func (g *generator) addExecutor() {
	room := 1 + g.IntN(3)
	queues := []executor.Queue{
		executor.Unbounded(), executor.LIFO(0), executor.Priority(0), executor.Stealing(),
		executor.Bounded(room), executor.LIFO(room), executor.Priority(room), executor.Handoff(),
	}
	policies := map[string]executor.Policy{
		"Abort": executor.Abort, "Block": executor.Block, "CallerRuns": executor.CallerRuns,
		"Discard": executor.Discard, "DiscardOldest": executor.DiscardOldest,
		"forget": func(context.Context, *executor.Rejection) error { return nil },
	}
	q := g.IntN(len(queues))
	cfg := executorConfig{bounded: q >= 4, running: new(atomic.Int32)}
	cfg.policy = pick(g, "Abort", "Block", "Block", "CallerRuns", "CallerRuns", "Discard", "DiscardOldest", "forget")
	cfg.Config = executor.Config{
		Name:      fmt.Sprint(groupPrefix, "e", len(g.p.execCfgs)),
		KeepAlive: pick(g, g.moment(), time.Hour),
		Queue:     queues[q],
		OnFull:    policies[cfg.policy],
		Ordered:   g.oneIn(5) && queues[q] != executor.Stealing(),
		Threads:   g.threads(),
		Logger:    slog.New(vetter{g.p}),
	}
	cfg.Core, cfg.Max = g.sizes(cfg)
	g.notef(0, "%s: Core %d, Max %d, KeepAlive %v, Queue %+v, %s, Ordered %t, %+v",
		cfg.Name, cfg.Core, cfg.Max, cfg.KeepAlive, cfg.Queue, cfg.policy, cfg.Ordered, cfg.Threads)
	g.p.execCfgs = append(g.p.execCfgs, cfg)
}

// sizes chooses a Core and a Max that suit the rest of cfg.
func (g *generator) sizes(cfg executorConfig) (core, max int) {
	if max = pick(g, 1, 1, 2, 2, 3, 8); cfg.Ordered {
		max = 1
	}
	if cfg.bounded {
		return g.IntN(max + 1), max
	}
	return max, max
}

// mayAwaitChildren reports whether the task at at can wait for what it submits
// to its own executor, and be sure of no deadlock.
func (g *generator) mayAwaitChildren(at place) bool {
	if at.executor == none {
		return false
	}
	cfg := g.p.execCfgs[at.executor]
	return !cfg.Ordered && !(cfg.bounded && cfg.policy == "Block")
}

func (g *generator) resize(at place) step {
	e := g.IntN(len(g.p.execCfgs))
	core, max := g.sizes(g.p.execCfgs[e])
	g.detailf(at, "e%d to %d, %d", e, core, max)
	return func(f *frame) {
		if err := f.p.executors[e].Resize(core, max); !f.p.noBudget {
			f.p.vet(f.unit, err)
		}
	}
}

// shutDown may also wait for the end, from a plain goroutine or from one of the
// executor's own tasks.
func (g *generator) shutDown(at place) step {
	e, now := g.IntN(len(g.p.execCfgs)), g.oneIn(2)
	own := at.executor == e && g.p.execCfgs[e].policy != "CallerRuns"
	await, want := (own || at.plain) && g.oneIn(2), error(nil)
	if own {
		want = forkjoin.ErrDeadlock
	}
	g.detailf(at, "e%d, now %t, await %t", e, now, await)
	return func(f *frame) {
		e := f.p.executors[e]
		if now {
			rescue(e.ShutdownNow())
		} else {
			e.Shutdown()
		}
		if !await {
			return
		}
		if err := e.AwaitTermination(context.Background()); !errors.Is(err, want) {
			f.p.errorf("AwaitTermination in %v returned %v, want %v", f.unit, err, want)
		}
	}
}

// rescuing marks the context that rescue passes.
type rescuing struct{}

// rescue tells the tasks that ShutdownNow returned that it did.
func rescue(tasks []executor.Unstarted) {
	for _, task := range tasks {
		task.Func(context.WithValue(context.Background(), rescuing{}, true))
	}
}

func (p *program) auditExecutor(i int) {
	s := p.executors[i].Stats()
	if s.Accepted != s.Completed+s.Failed+s.Cancelled+s.Discarded || s.Workers != 0 {
		p.errorf("the statistics of e%d do not add up: %+v", i, s)
	}
}

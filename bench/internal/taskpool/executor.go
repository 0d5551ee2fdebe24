package taskpool

import (
	"context"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin/executor"
)

// A Setup configures an executor for a number of workers.
type Setup func(workers int) executor.Config

// Each of these matches some peers.
var (
	Fixed   Setup = executor.Fixed                                         // pond, whose queue has no bound
	Handoff       = blocking(executor.Handoff())                           // ants, conc and errgroup, which have no queue
	Bounded       = blocking(executor.Bounded(channelBuffer))              // the channel pool
	Cached  Setup = func(int) executor.Config { return executor.Cached() } // the go statement
)

func blocking(q executor.Queue) Setup {
	return func(workers int) executor.Config {
		return executor.Config{Core: workers, Queue: q, OnFull: executor.Block}
	}
}

// Unlocked is s with plain goroutines for workers, as every Go peer has.
func (s Setup) Unlocked() Setup {
	return func(workers int) executor.Config {
		cfg := s(workers)
		cfg.Threads.Unlocked = true
		return cfg
	}
}

// Start starts an executor, which lasts until the last sample.
func (s Setup) Start(e *harness.Env) (*executor.Executor, error) {
	x, err := executor.New(s(e.Workers))
	if err == nil {
		e.Cleanup(x.Close)
	}
	return x, err
}

// Pool submits by Execute, with a background context.
func (s Setup) Pool(name string) Pool {
	return Pool{name, func(e *harness.Env, task func()) (func() error, error) {
		x, err := s.Start(e)
		fn := func(context.Context) { task() }
		return func() error { return x.Execute(context.Background(), fn) }, err
	}}
}

// WhileBusy calls fn while each of x's workers is held by a task that has ctx.
func WhileBusy(ctx context.Context, x *executor.Executor, fn func() error) error {
	var started sync.WaitGroup
	gate := make(chan struct{})
	defer close(gate)
	for range x.Stats().Max {
		started.Add(1)
		if err := x.Execute(ctx, func(context.Context) { started.Done(); <-gate }); err != nil {
			return err
		}
		started.Wait()
	}
	return fn()
}

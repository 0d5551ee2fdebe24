package taskpool

import (
	"cmp"
	"context"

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

// Occupy holds each of x's workers, until release is called, with a task that has ctx.
func Occupy(ctx context.Context, x *executor.Executor) (release func(), err error) {
	started, gate := make(chan struct{}), make(chan struct{})
	for range x.Stats().Max {
		if err = x.Execute(ctx, func(context.Context) { started <- struct{}{}; <-gate }); err != nil {
			break
		}
		<-started
	}
	return func() { close(gate) }, err
}

// WhileBusy calls fn while x's workers are occupied.
func WhileBusy(ctx context.Context, x *executor.Executor, fn func() error) error {
	release, err := Occupy(ctx, x)
	defer release()
	if err != nil {
		return err
	}
	return fn()
}

// SubmitAndGet runs one task on x, and checks its result.
func SubmitAndGet(ctx context.Context, x *executor.Executor) error {
	f, err := executor.Submit(ctx, x, func(context.Context) (int, error) { return 1, nil })
	if err != nil {
		return err
	}
	got, err := f.Get(ctx)
	return cmp.Or(err, harness.Expect(got, 1))
}

package main

import (
	"context"
	"errors"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/explore/sim"
)

var executorScenarios = []scenario{
	// A task arrives as the last worker retires, and none comes after it.
	{"executor-retire", 1, func() {
		e, ran := newExecutor(executor.Cached()), make(tally, 2)
		sim.Fixed(func() { get(ran.submit(e, 0)) })
		go sim.Elapse()
		sim.Yield()
		sim.Assert(get(ran.submit(e, 1)) == nil, "the task failed")
		ran.once("run")
		closeExecutor(e)
	}},

	// Two tasks that need each other go to a cached executor with one worker,
	// which is not yet asleep.
	{"executor-barrier", 1, func() {
		e, meet := newExecutor(executor.Cached()), make(chan struct{})
		get(submit(e, func() {}))
		first, err := submit(e, func() { <-meet })
		submit(e, func() { close(meet) })
		sim.Assert(get(first, err) == nil, "the task failed")
		closeExecutor(e)
	}},

	// A submitter blocks on a full queue as the worker makes room.
	{"executor-block", 1, func() {
		e := newExecutor(executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: executor.Block})
		ran := make(tally, 2)
		ran.submit(e, 0)
		sim.Assert(get(ran.submit(e, 1)) == nil, "the task failed")
		ran.once("run")
		closeExecutor(e)
	}},

	// A blocked submitter gives up as the worker makes room. Its task runs if it was accepted.
	{"executor-unblock", 2, func() {
		e := newExecutor(executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: executor.Block})
		gate, ran := make(chan struct{}), make(tally, 1)
		ctx, cancel := context.WithCancel(context.Background())
		var err error
		var returned <-chan struct{}
		sim.Fixed(func() {
			submit(e, func() { <-gate })
			returned = spawn(func() { err = e.Execute(ctx, func(context.Context) { ran.leaf(nil, 0) }) })
			sim.Quiesce()
		})
		go cancel()
		close(gate)
		<-returned
		closeExecutor(e)
		sim.Assert(err == nil && ran[0] == 1 || errors.Is(err, context.Canceled) && ran[0] == 0,
			"it ran %d times, and its error is %v", ran[0], err)
	}},

	// The only worker waits for a queued task that it may not run itself, because its
	// context may end first or it waits through Any.
	{"executor-stand-in", 1, func() {
		e, ran := newExecutor(executor.Fixed(1)), make(tally, 2)
		throughAny := sim.Choose(2) == 1
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		sim.Assert(get(submit(e, func() {
			for id := range ran {
				f, err := ran.submit(e, id)
				if throughAny {
					err = get(forkjoin.Any(f), err)
				} else if err == nil {
					_, err = f.Get(ctx)
				}
				sim.Assert(err == nil, "%v", err)
			}
		})) == nil, "the task failed")
		ran.once("run")
		closeExecutor(e)
	}},

	// It waits through Any for two at once, and hears of neither's end.
	{"executor-next-stand-in", 1, func() {
		e, ran := newExecutor(executor.Fixed(1)), make(tally, 2)
		sim.Assert(get(submit(e, func() {
			a, _ := ran.submit(e, 0)
			b, _ := ran.submit(e, 1)
			_, err := forkjoin.Any(forkjoin.All(a, b)).Get(context.Background())
			sim.Assert(err == nil, "%v", err)
		})) == nil, "the task failed")
		ran.once("run")
		closeExecutor(e)
	}},

	// Two workers do so, and their stand-in may be barred in turn.
	{"executor-stand-ins", 1, func() {
		e, gate, ran := newExecutor(executor.Fixed(2)), make(chan struct{}), make(tally, 2)
		wait := func(f *forkjoin.Future[int], err error) {
			sim.Assert(get(forkjoin.Any(f), err) == nil, "a child failed")
		}
		sim.Fixed(func() {
			submit(e, func() { <-gate; wait(ran.submit(e, 0)) })
			submit(e, func() { <-gate; wait(submit(e, func() { wait(ran.submit(e, 1)) })) })
		})
		close(gate)
		closeExecutor(e)
		ran.once("run")
	}},

	// A worker waits through Any for the last of two stages, which are queued only once it sleeps.
	{"executor-late-stand-in", 1, func() {
		e := newExecutor(executor.Fixed(1))
		promise, input := forkjoin.NewPromise[int]()
		sim.Assert(get(submit(e, func() {
			f := input
			for range 2 {
				f = executor.Then(context.Background(), e, f, func(context.Context, int) (int, error) { return 0, nil })
			}
			go promise.Resolve(0)
			sim.Assert(get(forkjoin.Any(f), nil) == nil, "the stage failed")
		})) == nil, "the task failed")
		closeExecutor(e)
	}},

	// The only worker waits through All, with a context that may end first. News of the first
	// input may come once it has moved on to the second, a stage that nobody else will start.
	{"executor-all", 2, func() {
		e, gate := newExecutor(executor.Fixed(1)), make(chan struct{})
		early, first := forkjoin.NewPromise[int]()
		late, input := forkjoin.NewPromise[int]()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var parent *forkjoin.Future[int]
		sim.Fixed(func() {
			second := executor.Then(context.Background(), e, input, func(context.Context, int) (int, error) { return 0, nil })
			all := forkjoin.All(first, second)
			parent, _ = submit(e, func() {
				<-gate
				_, err := all.Get(ctx)
				sim.Assert(err == nil, "%v", err)
			})
		})
		close(gate)
		go early.Resolve(0)
		sim.Quiesce()
		sim.Fixed(func() { late.Resolve(0) })
		sim.Assert(closed(parent.Done()), "the parent passed over its stage")
		closeExecutor(e)
	}},

	// A task's context ends as it is submitted, and there is no worker to skip it.
	{"executor-expire", 2, func() {
		e, gate := newExecutor(executor.Fixed(1)), make(chan struct{})
		sim.Fixed(func() { submit(e, func() { <-gate }) })
		ctx, cancel := context.WithCancel(context.Background())
		go cancel()
		err := get(submitWith(ctx, e, func(context.Context) { sim.Assert(false, "the task ran") }))
		sim.Assert(errors.Is(err, context.Canceled), "the task ended with %v", err)
		sim.Quiesce()
		sim.Fixed(func() { close(gate) })
		closeExecutor(e)
	}},

	// The same, but nobody waits for the task, and the monitor may be ticking as it comes.
	{"executor-sweep", 1, func() {
		dropped, gate := make(chan struct{}), make(chan struct{})
		e := newExecutor(executor.Config{Core: 1, OnDone: func(_ context.Context, ev executor.Event) {
			if !ev.Started {
				close(dropped)
			}
		}})
		sim.Fixed(func() { submit(e, func() { <-gate }) })
		ctx, cancel := context.WithCancel(context.Background())
		go sim.Elapse()
		_, err := submitWith(ctx, e, func(context.Context) { sim.Assert(false, "the task ran") })
		sim.Assert(err == nil, "%v", err)
		cancel()
		within(20*time.Millisecond, dropped)
		sim.Fixed(func() { close(gate) })
		closeExecutor(e)
	}},

	// A run ends as a task is submitted with its context. An accepted task keeps
	// that context from ending, but not for ever.
	{"executor-outlive", 1, func() {
		e, p := newExecutor(executor.Fixed(1)), newPool(1, -1)
		run := hold(context.Background(), p)
		ctx := run.task.Context()
		go run.end()
		f, err := submitWith(ctx, e, func(own context.Context) {
			sim.Yield()
			sim.Assert(own.Err() == nil && ctx.Err() == nil, "a context ended with the run")
		})
		sim.Assert(errors.Is(err, context.Canceled) || get(f, err) == nil, "an accepted task was dropped")
		<-ctx.Done()
		run.finish(p)
		closeExecutor(e)
	}},

	// ShutdownNow races with a task that would not end by itself.
	{"executor-interrupt", 1, func() {
		e := newExecutor(executor.Fixed(1))
		go e.ShutdownNow()
		err := get(submitWith(context.Background(), e, func(ctx context.Context) {
			<-ctx.Done()
			sim.Assert(context.Cause(ctx) == executor.ErrShutdown, "the cause is %v", context.Cause(ctx))
		}))
		sim.Assert(err == nil || errors.Is(err, executor.ErrShutdown), "the task ended with %v", err)
		closeExecutor(e)
	}},

	// The only workers of two executors each wait for a task in the other's queue. A
	// stand-in frees them, or if they are Ordered one wait fails.
	{"executor-knot", 1, func() {
		cfg := executor.Config{Core: 1, Ordered: sim.Choose(2) == 1}
		pair := [2]*executor.Executor{newExecutor(cfg), newExecutor(cfg)}
		gate, done, told := make(chan struct{}), make(chan struct{}), 0
		sim.Fixed(func() {
			left := len(pair)
			for i, e := range pair {
				submit(e, func() {
					<-gate
					if errors.Is(get(submit(pair[1-i], func() {})), forkjoin.ErrDeadlock) {
						told++
					}
					if left--; left == 0 {
						close(done)
					}
				})
			}
		})
		close(gate)
		within(20*time.Millisecond, done)
		sim.Assert(told == 1 == cfg.Ordered && told <= 1, "%d waits failed", told)
		closeExecutor(pair[0])
		closeExecutor(pair[1])
	}},

	// A worker waits through Any for the other's task, which Block holds.
	{"executor-block-knot", 1, func() {
		e := newExecutor(executor.Config{Core: 2, Queue: executor.Handoff(), OnFull: executor.Block})
		gate, done := make(chan struct{}), make(chan struct{})
		sim.Fixed(func() {
			child, _ := submit(e, func() {
				<-gate
				submit(e, func() {})
			})
			submit(e, func() {
				<-gate
				get(forkjoin.Any(child), nil)
				close(done)
			})
		})
		close(gate)
		within(20*time.Millisecond, done)
		closeExecutor(e)
	}},

	// A task that races with a shutdown either runs or fails.
	{"executor-shutdown", 1, func() {
		e, ran := newExecutor(executor.Fixed(1)), make(tally, 1)
		if sim.Choose(2) == 0 {
			go e.Shutdown()
		} else {
			go e.ShutdownNow()
		}
		err := get(ran.submit(e, 0))
		closeExecutor(e)
		sim.Assert(err == nil && ran[0] == 1 || errors.Is(err, executor.ErrShutdown) && ran[0] == 0,
			"it ran %d times, and its error is %v", ran[0], err)
	}},
}

func newExecutor(cfg executor.Config) (e *executor.Executor) {
	sim.Fixed(func() {
		var err error
		cfg.Name = "explored"
		e, err = executor.New(cfg)
		sim.Assert(err == nil, "%v", err)
	})
	return e
}

// closeExecutor lets e come to rest, and closes it.
func closeExecutor(e *executor.Executor) {
	sim.Quiesce()
	sim.Fixed(func() {
		st := e.Stats()
		sim.Assert(st.Active == 0 && st.Queued == 0, "not at rest: %+v", st)
		sim.Assert(e.Close() == nil, "Close failed")
	})
}

func submit(e *executor.Executor, fn func()) (*forkjoin.Future[int], error) {
	return submitWith(context.Background(), e, func(context.Context) { fn() })
}

func submitWith(ctx context.Context, e *executor.Executor, fn func(context.Context)) (*forkjoin.Future[int], error) {
	return executor.Submit(ctx, e, func(ctx context.Context) (int, error) {
		fn(ctx)
		return 0, nil
	})
}

func (ran tally) submit(e *executor.Executor, id int) (*forkjoin.Future[int], error) {
	return submit(e, func() { ran.leaf(nil, id) })
}

// get returns the error of a submission, or else of its task.
func get(f *forkjoin.Future[int], err error) error {
	if err == nil {
		_, err = f.Get(context.Background())
	}
	return err
}

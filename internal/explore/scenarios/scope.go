package main

import (
	"context"
	"errors"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
)

var errFailed = errors.New("failed on purpose")

var scopeScenarios = []scenario{
	// A stage is cancelled as its input settles.
	{"stage-cancel", 2, func() {
		p, ran := newPool(1, -1), make(tally, 1)
		promise, input := forkjoin.NewPromise[int]()
		f := ran.then(forkjoin.WithPool(context.Background(), p), input)
		go promise.Resolve(0)
		cancelled := f.Cancel()
		err := get(f, nil)
		closePool(p)
		sim.Assert(cancelled && ran[0] == 0 && errors.Is(err, context.Canceled) || !cancelled && ran[0] == 1 && err == nil,
			"cancelled: %t, runs: %d, error: %v", cancelled, ran[0], err)
	}},

	// A stage's context ends as it is made. Its input settles meanwhile or never,
	// and there is no worker to skip it.
	{"stage-expire", 1, func() {
		p, ran := newPool(1, -1), make(tally, 1)
		busy := hold(context.Background(), p)
		ctx, cancel := context.WithCancel(forkjoin.WithPool(context.Background(), p))
		promise, input := forkjoin.NewPromise[int]()
		go cancel()
		if sim.Choose(2) == 1 {
			go promise.Resolve(0)
		}
		sim.Assert(errors.Is(get(ran.then(ctx, input), nil), context.Canceled), "the stage did not fail")
		busy.finish(p)
		sim.Assert(ran[0] == 0, "the stage ran")
	}},

	// A run fails as a scope is opened within it.
	{"scope-open", 2, func() {
		p := newPool(1, -1)
		run := hold(context.Background(), p)
		go run.task.Fail(errFailed)
		sim.Assert(errors.Is(get(neverStarts(run.task.Context()), nil), errFailed), "the inner scope did not fail")
		run.finish(p)
	}},

	// A run fails or ends as its Done channel is made.
	{"scope-done", 2, func() {
		p := newPool(1, -1)
		run := hold(context.Background(), p)
		ctx, cause := run.task.Context(), context.Canceled
		if sim.Choose(2) == 0 {
			cause = errFailed
			go run.task.Fail(cause)
		} else {
			go run.end()
		}
		<-ctx.Done()
		sim.Assert(ctx.Err() != nil && context.Cause(ctx) == cause, "it ended with %v, because of %v", ctx.Err(), context.Cause(ctx))
		run.finish(p)
	}},

	// A run fails as one within it ends, and a third is opened within that.
	{"scope-close", 1, func() {
		p := newPool(2, -1)
		outer := hold(context.Background(), p)
		middle := hold(outer.task.Context(), p)
		ctx := middle.task.Context()
		go middle.end()
		inner := neverStarts(ctx)
		outer.task.Fail(errFailed)
		sim.Assert(errors.Is(get(inner, nil), context.Canceled), "the inner scope did not end")
		outer.finish(p)
	}},
}

// A held is a run that goes on until it is told to end.
type held struct {
	task *forkjoin.Task
	end  func()
}

func hold(ctx context.Context, p *forkjoin.Pool) (h held) {
	gate, task := make(chan struct{}, 2), make(chan *forkjoin.Task)
	h.end = func() { gate <- struct{}{} }
	sim.Fixed(func() {
		async(ctx, p, func(t *forkjoin.Task) {
			task <- t
			<-gate
		})
		h.task = <-task
	})
	return h
}

// finish ends the run, if it has not ended, and closes its pool.
func (h held) finish(p *forkjoin.Pool) {
	sim.Quiesce()
	sim.Fixed(h.end)
	closePool(p)
}

func (ran tally) then(ctx context.Context, input *forkjoin.Future[int]) *forkjoin.Future[int] {
	return forkjoin.Then(ctx, input, func(context.Context, int) (int, error) { return ran.leaf(nil, 0), nil })
}

// neverStarts returns a stage that can end only with ctx.
func neverStarts(ctx context.Context) *forkjoin.Future[int] {
	_, never := forkjoin.NewPromise[int]()
	return tally(nil).then(ctx, never)
}

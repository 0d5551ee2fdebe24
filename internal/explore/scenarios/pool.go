package main

import (
	"context"
	"errors"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/explore/sim"
)

// A pool's gate has 2 lanes here.
var poolScenarios = []scenario{
	// Close races with a run, which starts a detached one, and that another. All are
	// accepted or none.
	{"gate-nested", 2, func() {
		p := newPool(1, -1)
		ran, stopped := make(tally, 1), false
		go func() { stopped = p.Close() == nil }()
		err := p.Do(context.Background(), func(t *forkjoin.Task) error {
			async(t.Context(), p, func(t *forkjoin.Task) {
				sim.Yield()
				async(t.Context(), p, func(*forkjoin.Task) {
					ran[0]++
					sim.Assert(!stopped, "Close returned before a nested run")
				})
			})
			return nil
		})
		sim.Quiesce()
		sim.Assert(stopped && (err == nil && ran[0] == 1 || errors.Is(err, forkjoin.ErrClosed) && ran[0] == 0),
			"stopped: %t, nested runs: %d, error: %v", stopped, ran[0], err)
	}},

	// Close races with a run that ends. The stages that follow it are still accepted.
	{"gate-stages", 2, func() {
		p, gate, ran := newPool(1, -1), make(chan struct{}), make(tally, 1)
		var last *forkjoin.Future[int]
		sim.Fixed(func() {
			ctx := forkjoin.WithPool(context.Background(), p)
			last = ran.then(ctx, ran.then(ctx, occupy(p, gate)))
		})
		close(gate)
		sim.Assert(p.Close() == nil && closed(last.Done()), "Close returned before a stage")
		sim.Assert(get(last, nil) == nil && ran[0] == 2, "a stage was refused")
	}},

	// Shutdown runs out of time as a run starts another. Neither would end by itself.
	{"gate-abort", 1, func() {
		p := newPool(1, -1)
		ctx, cancel := context.WithCancel(context.Background())
		linger := func(t *forkjoin.Task) { <-t.Context().Done() }
		var nested *forkjoin.Future[int]
		outer := async(context.Background(), p, func(t *forkjoin.Task) {
			nested = async(context.Background(), p, linger)
			linger(t)
		})
		go cancel()
		sim.Assert(errors.Is(p.Shutdown(ctx), context.Canceled), "Shutdown did not give up")
		sim.Assert(errors.Is(get(outer, nil), forkjoin.ErrClosed), "the run did not fail")
		sim.Assert(nested == nil || errors.Is(get(nested, nil), forkjoin.ErrClosed), "the nested run did not fail")
		closePool(p)
	}},

	// A run is queued as a worker comes back for a stage that needs it.
	{"queue-reserve", 1, func() {
		p, gate, second := newPool(2, -1), make(chan struct{}), make(chan struct{})
		var first *forkjoin.Future[int]
		sim.Fixed(func() {
			first = forkjoin.Then(forkjoin.WithPool(context.Background(), p), occupy(p, gate),
				func(context.Context, int) (int, error) { <-second; return 0, nil })
		})
		close(gate)
		sim.Yield()
		async(context.Background(), p, func(*forkjoin.Task) { close(second) })
		<-first.Done()
		closePool(p)
	}},
}

func async(ctx context.Context, p *forkjoin.Pool, fn func(*forkjoin.Task)) *forkjoin.Future[int] {
	return forkjoin.Async(ctx, p, func(t *forkjoin.Task) (int, error) {
		fn(t)
		return 0, nil
	})
}

// occupy starts a run that holds its worker until gate is closed.
func occupy(p *forkjoin.Pool, gate <-chan struct{}) *forkjoin.Future[int] {
	return async(context.Background(), p, func(*forkjoin.Task) { <-gate })
}

func newPool(workers, spares int) *forkjoin.Pool {
	return poolOf(forkjoin.Config{Workers: workers, MaxSpares: spares})
}

func poolOf(cfg forkjoin.Config) (p *forkjoin.Pool) {
	cfg.Name = "explored"
	sim.Fixed(func() {
		var err error
		p, err = forkjoin.New(cfg)
		sim.Assert(err == nil, "%v", err)
	})
	return p
}

// closePool lets p come to rest, and closes it.
func closePool(p *forkjoin.Pool) {
	rest()
	sim.Fixed(func() {
		st := p.Stats()
		sim.Assert(st.Active == 0 && st.Waiting == 0 && st.Queued == 0 && st.Idle == st.Workers+st.Spares, "not at rest: %+v", st)
		sim.Assert(p.Close() == nil, "Close failed")
	})
}

// runOnPool runs fn on a pool made for it.
func runOnPool(workers, spares int, fn func(*forkjoin.Task) error) error {
	p := newPool(workers, spares)
	err := p.Do(context.Background(), fn)
	closePool(p)
	return err
}

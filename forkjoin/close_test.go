package forkjoin_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// beginClose starts p.Close in a bubble, and reports later whether it has returned.
func beginClose(t *testing.T, p *forkjoin.Pool) (returned func() bool) {
	var done atomic.Bool
	go func() {
		assert.NoError(t, p.Close())
		done.Store(true)
	}()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		return done.Load()
	}
}

func TestCloseWaitsForAcceptedRunsAndRefusesNewOnes(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		busy := occupy(p, int(p.Stats().Workers))
		queued := forkjoin.Async(bg, p, returns(1))
		stage := forkjoin.Then(forkjoin.WithPool(bg, p), queued, increment)
		first, second := beginClose(t, p), beginClose(t, p)
		for name, start := range starters {
			assert.ErrorIs(t, start(bg, p, mustNotRun(t)), forkjoin.ErrClosed, name)
		}
		assert.False(t, first() || second())
		busy.Open()
		assert.True(t, first() && second())
		assertValue(t, 1, queued)
		assertValue(t, 2, stage)
		s := p.Stats()
		assert.Zero(t, s.Workers+s.Active+s.Idle+s.Waiting+s.Spares+s.Queued, "%+v", s)
	}, 1, 2)
}

func TestClosingPoolAcceptsNestedRuns(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		other, g := newPool(t, forkjoin.Config{Workers: 1}), testenv.NewGate()
		var detached *future
		run := spawn(p, func(w *task) error {
			g.Wait()
			for name, start := range starters {
				assert.NoError(t, start(bg, p, returns(1)), name)
				assert.NoError(t, start(w.Context(), nil, returns(1)), name)
				assert.NoError(t, other.Do(bg, func(*task) error { return start(bg, p, returns(1)) }), name)
			}
			promise, fromGoroutine := forkjoin.NewPromise[*future]()
			ctx := w.Context()
			go func() { promise.Resolve(forkjoin.Async(ctx, nil, returns(1))) }()
			detached, _ = fromGoroutine.Join(w)
			return nil
		})
		closed := beginClose(t, p)
		g.Open()
		assert.True(t, closed())
		assertValue(t, 0, run)
		assertValue(t, 1, detached)
	}, 1, 2)
}

func TestCloseFromOwnTaskBeginsTheShutdown(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
				assert.NoError(t, p.Do(bg, func(w *task) error {
					place(w, func(*task) {
						var deadlock *forkjoin.DeadlockError
						if assert.ErrorAs(t, p.Close(), &deadlock) {
							assert.NotEmpty(t, deadlock.Cycle)
						}
					})
					return testenv.ErrOf(forkFib(w, 5))
				}))
				assert.ErrorIs(t, testenv.ErrOf(forkjoin.Run(bg, p, mustNotRun(t))), forkjoin.ErrClosed)
				synctest.Wait()
				assert.Zero(t, p.Stats().Workers)
			}, 2)
		})
	}
}

func TestCloseFromATaskThatThePoolAwaitsIsReported(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		err := p.Do(bg, func(*task) error {
			return q.Do(bg, func(*task) error { return p.Close() })
		})
		assert.ErrorIs(t, err, forkjoin.ErrDeadlock)
		assert.ErrorContains(t, err, `"p" to stop`)
	})
}

func TestJoinOfATaskThatIsClosingThePoolIsReported(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		closer := make(chan *future)
		joiner := spawn(p, func(w *task) error { return testenv.ErrOf((<-closer).Join(w)) })
		f := spawn(q, func(*task) error { return p.Close() })
		synctest.Wait()
		closer <- f
		assert.ErrorIs(t, testenv.ErrOf(joiner.Get(bg)), forkjoin.ErrDeadlock)
		assertValue(t, 0, f)
	})
}

func TestTaskMayCloseAPoolThatNeedsItsOwnPool(t *testing.T) {
	eachPair(t, 1, func(t *testing.T, p, q *forkjoin.Pool) {
		assert.NoError(t, p.Do(bg, func(w *task) error {
			f := forkjoin.Async(bg, q, forkjoin.Fork(w, returns(1)).Join)
			defer assertValue(t, 1, f)
			return q.Close()
		}))
	})
}

func TestStageThatOutlivesItsPoolFails(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	promise, f := forkjoin.NewPromise[int]()
	stage := forkjoin.Then(forkjoin.WithPool(bg, p), f, increment)
	require.NoError(t, p.Close())
	promise.Resolve(1)
	assert.ErrorIs(t, testenv.ErrOf(stage.Get(bg)), forkjoin.ErrClosed)
}

func TestEachRunIsRefusedOrRunsOnceWhileThePoolCloses(t *testing.T) {
	const submitters, each = 16, 12
	submit := func(p *forkjoin.Pool, i int, fn func(*task) (int, error)) error {
		if i%4 == 3 {
			stage := func(context.Context, int) (int, error) { return fn(nil) }
			return testenv.ErrOf(forkjoin.Then(forkjoin.WithPool(bg, p), resolved(0), stage).Get(bg))
		}
		return starters[[]string{"Run", "Do", "Async"}[i%4]](bg, p, fn)
	}
	testenv.EachProcs(t, func(t *testing.T) {
		eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
			for round := range testenv.Scaled(30) {
				p, closing := newPool(t, cfg), testenv.NewGate()
				var accepted atomic.Int32
				var closed atomic.Bool
				var wg sync.WaitGroup
				for range 3 {
					wg.Go(func() {
						closing.Wait()
						assert.NoError(t, p.Close())
						closed.Store(true)
					})
				}
				for s := range submitters {
					wg.Go(func() {
						for i := range each {
							calls := 0
							err := submit(p, s+i, func(*task) (int, error) {
								if calls++; int(accepted.Add(1)) > 5*round {
									closing.Open()
								}
								assert.False(t, closed.Load())
								return 0, nil
							})
							assert.True(t, err == nil && calls == 1 || errors.Is(err, forkjoin.ErrClosed) && calls == 0)
						}
					})
				}
				wg.Wait()
			}
		}, 2)
	})
}

func TestClosedPoolsLeaveNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for i := range testenv.Scaled(1000) {
		p := newPool(t, forkjoin.Config{Workers: 1 + i%3, Threads: forkjoin.Threads{Unlocked: i%2 == 0}})
		require.NoError(t, p.Do(bg, func(w *task) error {
			bothStolen(w, idle, idle) // on one worker, this starts a spare
			return nil
		}))
		require.NoError(t, p.Close())
	}
}

func TestClosingTheDefaultPoolDoesNothing(t *testing.T) {
	p := forkjoin.Default()
	assert.NoError(t, p.Close())
	assert.NoError(t, p.Do(bg, func(*task) error { return p.Close() }))
	assert.Same(t, p, forkjoin.Default())
	assertUsable(t, p)
}

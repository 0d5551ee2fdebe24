package profile_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A store's methods take one unit each.
type store struct{ n int }

func (s *store) fetch(int) (int, error)                    { spend(1); return s.n, nil }
func (s *store) fetchIn(context.Context, int) (int, error) { return s.fetch(0) }
func (s *store) visit(int, func(int)) error                { spend(1); return nil }
func (s *store) serve(*forkjoin.Task) error                { spend(1); return nil }

func drain[R any](seq func(func(R, error) bool)) {
	for range seq {
	}
}

func TestThePageNamesTheUsersFunction(t *testing.T) {
	s, items := new(store), testenv.UpTo(8)
	source := func(yield func(int, error) bool) {
		for i := 0; i < 8 && yield(i, nil); i++ {
		}
	}
	for name, c := range map[string]struct {
		method string
		call   func(context.Context)
	}{
		"Do":   {"serve", func(ctx context.Context) { (*forkjoin.Pool)(nil).Do(ctx, s.serve) }},
		"Map":  {"fetch", func(ctx context.Context) { parallel.Map(ctx, items, s.fetch) }},
		"Walk": {"visit", func(ctx context.Context) { parallel.Walk(ctx, items, s.visit) }},
		"MapSeq": {"fetch", func(ctx context.Context) {
			drain(parallel.MapSeq(ctx, slices.Values(items), s.fetch))
		}},
		"Pipe, limited": {"fetchIn", func(ctx context.Context) {
			parallel.Pipe(parallel.WithLimit(ctx, 1), source, s.fetchIn, func(int) error { return nil })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 3})
				done := make(chan struct{})
				go func() { defer close(done); c.call(forkjoin.WithPool(t.Context(), p)) }()
				seen := 0
				for synctest.Wait(); !testenv.Closed(done); synctest.Wait() {
					for _, w := range find(t, look(t).Pools, "p").Workers {
						if w.State != "idle" {
							seen++
							assert.Regexp(t, `\(\*store\)\.`+c.method+` \(.*names_test\.go:\d+\)$`, w.Site)
						}
					}
					assert.NotContains(t, request("GET", "/?format=json").Body.String(), "forkjoin/parallel")
					spend(1)
				}
				assert.Positive(t, seen)
			})
		})
	}
}

func TestSortIsKnownByItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1, MaxSpares: -1})
		forkjoin.Async(t.Context(), p, after(1))
		synctest.Wait()
		go sortUpTo(forkjoin.WithPool(t.Context(), p), 1<<18)
		synctest.Wait()
		assert.Regexp(t, `\.sortUpTo \(.*names_test\.go:\d+\)$`, ages(t, "p").OldestQueued.Site)
		spend(2)
	})
}

func sortUpTo(ctx context.Context, n int) { parallel.Sort(ctx, testenv.UpTo(n)) }

func TestAStolenHalfOfDoIsShownRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 4})
		step := func(*forkjoin.Task) { spend(1) }
		forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			forkjoin.Do(t, step, step, step, step)
			return 0, nil
		})
		synctest.Wait()
		for _, w := range find(t, look(t).Pools, "p").Workers {
			assert.Equal(t, "running", w.State)
			assert.Contains(t, w.Site, "names_test.go")
		}
	})
}

// An awaiter's method waits for a future.
type awaiter struct{ future chan *forkjoin.Future[int] }

func (a awaiter) await(int) (int, error) { return (<-a.future).Get(context.Background()) }

func TestADeadlockNamesTheUsersFunction(t *testing.T) {
	deadlockInMap(t, forkjointest.Context(t))
	forkjointest.Check(t, deadlockInMap)
}

func deadlockInMap(t *testing.T, ctx context.Context) {
	a := awaiter{make(chan *forkjoin.Future[int], 1)}
	f := forkjoin.Async(ctx, nil, func(t *forkjoin.Task) (int, error) {
		return 0, testenv.ErrOf(parallel.Map(t.Context(), []int{0}, a.await))
	})
	a.future <- f
	var deadlock *forkjoin.DeadlockError
	require.ErrorAs(t, testenv.ErrOf(f.Get(t.Context())), &deadlock)
	assert.Regexp(t, `awaiter\.await \(.*names_test\.go:\d+\)$`, deadlock.Cycle[0].Site)
	assert.NotContains(t, deadlock.Error(), "forkjoin/parallel")
}

func methods(t *forkjoin.Task) error {
	s := new(store)
	t.Go(s.serve)
	drain(parallel.MapSeq(t.Context(), slices.Values([]int{1, 2}), s.fetch))
	must(parallel.Map(t.Context(), testenv.UpTo(3), s.fetch))
	return parallel.Walk(t.Context(), testenv.UpTo(4), s.visit)
}

func TestAProfileNamesTheUsersFunction(t *testing.T) {
	r := exactly(t, 2, methods)
	assert.Equal(t, map[string]float64{
		"methods > (*store).serve":                            1,
		"methods > parallel.MapSeq > (*store).fetch":          2,
		"methods > parallel.Map in methods > (*store).fetch":  3,
		"methods > parallel.Walk in methods > (*store).visit": 4,
	}, byStack(t, written(t, r), "work"))
	assert.Regexp(t, `\(\*store\)\.fetch \(names_test\.go:\d+\)`, r.String())
	assert.Regexp(t, `parallel\.MapSeq \(pprof_test\.go:\d+\)`, exactly(t, 2, loops).String())
}

package executor_test

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLongQueuesKeepTheirOrderThroughCancellations(t *testing.T) {
	priorities := []int{math.MinInt, -1, 0, 1, math.MaxInt}
	priority := func(id int) int { return priorities[id*id%7%5] }
	for name, c := range map[string]struct {
		queue executor.Queue
		order func(a, b int) int
	}{
		"Unbounded": {executor.Unbounded(), cmp.Compare[int]},
		"Bounded":   {executor.Bounded(2000), cmp.Compare[int]},
		"LIFO":      {executor.LIFO(0), func(a, b int) int { return b - a }},
		"Priority":  {executor.Priority(0), func(a, b int) int { return cmp.Or(cmp.Compare(priority(b), priority(a)), a-b) }},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.Config{Core: 1, Queue: c.queue})
			r := rand.New(rand.NewPCG(1, 2))
			for _, cancelled := range []int{0, 300, 1500, 2000} {
				g := occupy(t, e, 1)
				var ran journal[int]
				var fs []*future
				for id := range 2000 {
					fs = append(fs, submit(t, e, ran.task(id), executor.WithPriority(priority(id)), executor.Option{}))
				}
				ids := r.Perm(2000)
				for _, id := range ids[:cancelled] {
					require.True(t, fs[id].Cancel())
				}
				g.Open()
				synctest.Wait()
				assert.Equal(t, slices.SortedFunc(slices.Values(ids[cancelled:]), c.order), ran.All())
			}
		})
	}
}

func TestHandoffAcceptsOnlyWhatAWorkerCanTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := start(t, executor.Config{Core: 1, Queue: executor.Handoff()})
		for i := range 100 {
			assert.Equal(t, i, get(t, submit(t, e, value(i))), "the worker is free once the future has settled")
		}
		occupy(t, e, 1)
		assert.ErrorIs(t, e.Execute(bg, nothing), executor.ErrRejected)
	})
}

func TestStealingOwnerTakesTheNewestAndThiefTheOldest(t *testing.T) {
	for who, want := range map[string][]int{"owner": {3, 2, 1, 0}, "thief": {0, 1, 2, 3}} {
		bubble(t, who, func(t *testing.T) {
			e := start(t, executor.WorkStealing(2))
			thief, owner := occupy(t, e, 1), newGate(t)
			var ran journal[int]
			require.NoError(t, e.Execute(bg, func(ctx context.Context) {
				for id := range 4 {
					assert.NoError(t, e.Execute(ctx, func(context.Context) { ran.Add(id) }))
				}
				owner.Wait()
			}))
			assert.EqualValues(t, 4, atRest(e).Queued)
			map[string]gate{"owner": owner, "thief": thief}[who].Open()
			synctest.Wait()
			assert.Equal(t, want, ran.All())
		})
	}
}

func TestChildRunsWhileItsParentBlocksOnAChannel(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		eachKind(t, 2, func(t *testing.T, cfg executor.Config) {
			e := start(t, cfg)
			get(t, submit(t, e, func(context.Context) (int, error) {
				for i := range 20 {
					<-submit(t, e, value(i)).Done()
					time.Sleep(time.Duration(i % 2))
				}
				return 0, nil
			}))
			assert.EqualValues(t, 21, finish(t, e).Completed)
		})
	})
}

func TestStealingDoesNotStarveOutsideTasks(t *testing.T) {
	testenv.NeedPreemption(t)
	e := start(t, executor.WorkStealing(1))
	ctx, stop := context.WithCancel(bg)
	defer stop()
	var again func(context.Context)
	again = func(context.Context) { _ = e.Execute(ctx, again) }
	again(ctx)
	for i := range 10 {
		assert.Equal(t, i, get(t, submit(t, e, value(i))))
	}
}

package progress

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

// heldUp returns a pool on which only a waiter gets a task started, and the gate that holds it up.
func heldUp(t *testing.T) (context.Context, *testenv.Gate) {
	pool, held := on(t, forkjoin.Config{Workers: procs()}), testenv.GateFor(t)
	for range procs() + 40 {
		async(pool, held.Wait)
	}
	time.Sleep(time.Second)
	return pool, held
}

// getSoon waits for f for long enough that it is served.
func getSoon(f *future) error {
	limit, cancel := context.WithTimeout(bg, 100*time.Millisecond)
	defer cancel()
	return testenv.ErrOf(f.Get(limit))
}

// anyBehindALateTask returns an Any of two stages on a held-up pool, behind a task that starts after a pause.
func anyBehindALateTask(t *testing.T) *future {
	e := testenv.Start(t, executor.New, executor.Fixed(1))
	pool, _ := heldUp(t)
	slow := func() (int, error) { pause(); return 0, nil }
	submit(t, e, slow)
	return forkjoin.Any(stageOn(pool, stageOn(pool, submit(t, e, slow))))
}

// anyWithFarTasks returns an Any whose tasks, on a held-up pool, lie beyond a waiter's first look.
func anyWithFarTasks(t *testing.T) *future {
	pool, _ := heldUp(t)
	inputs := make([]*future, 64)
	for i := range inputs {
		_, inputs[i] = forkjoin.NewPromise[int]()
	}
	return forkjoin.Any(append(inputs, failing(pool), async(pool, pause))...)
}

func TestALaterWaiterForAnyFollowsAnInputThatTheFirstDoesNot(t *testing.T) {
	t.Run("the first keeps to a slow one", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			e := testenv.Start(t, executor.New, executor.Fixed(2))
			pool, held := heldUp(t)
			shared := forkjoin.Any(async(pool, held.Wait), failing(pool), async(pool, pause))
			submit(t, e, func() (int, error) { return shared.Get(bg) })
			synctest.Wait()
			second := submit(t, e, func() (int, error) { return 0, getSoon(shared) })
			assert.NoError(t, testenv.ErrOf(second.Get(bg)))
		})
	})
	t.Run("the first came before it started", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			shared := anyBehindALateTask(t)
			go shared.Get(bg)
			time.Sleep(15 * time.Millisecond)
			assert.NoError(t, getSoon(shared))
		})
	})
	t.Run("the first did not look so far", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			shared := anyWithFarTasks(t)
			go shared.Get(bg)
			synctest.Wait()
			assert.NoError(t, getSoon(shared))
		})
	})
}

func TestAWaitThroughAnyDoesNotKeepToATaskThatItNoLongerNeeds(t *testing.T) {
	shapes := map[string]func(pool context.Context, slow, signal *future) *future{
		"it lost an inner Any": func(pool context.Context, slow, signal *future) *future {
			return forkjoin.Any(stageOn(pool, forkjoin.Any(slow, signal)))
		},
		"its stage was cancelled": func(pool context.Context, slow, signal *future) *future {
			dropped := stageOn(pool, slow)
			time.AfterFunc(5*time.Millisecond, func() { dropped.Cancel() })
			return forkjoin.Any(dropped, stageOn(pool, signal))
		},
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool, held := heldUp(t)
				promise, signal := forkjoin.NewPromise[int]()
				time.AfterFunc(10*time.Millisecond, func() { promise.Resolve(0) })
				assert.NoError(t, getSoon(shape(pool, async(pool, held.Wait), signal)))
			})
		})
	}
}

// The first waiter knows nothing of an input. The second follows it, so the third does not.
func TestAWaiterForAnyIsServedAfterTheOneThatFollowedItsInputGivesUp(t *testing.T) {
	three := func(t *testing.T, shared *future, gap time.Duration) {
		go shared.Get(bg)
		time.Sleep(gap)
		brief, cancel := context.WithTimeout(bg, 2*time.Millisecond)
		defer cancel()
		go shared.Get(brief)
		synctest.Wait()
		assert.NoError(t, getSoon(shared))
	}
	t.Run("the first came before it started", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			three(t, anyBehindALateTask(t), 15*time.Millisecond)
		})
	})
	t.Run("its end leaves a queued input", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			three(t, anyWithFarTasks(t), time.Millisecond)
		})
	})
}

// Nothing becomes ready after the stage has failed, so only its failure can wake the waiter.
func TestAWaitThroughAnyMovesOnWhenTheStageThatItServesFails(t *testing.T) {
	stages := map[string]func(t *testing.T, pool context.Context, slow *future) *future{
		"cancelled": func(_ *testing.T, pool context.Context, slow *future) *future {
			stage := stageOn(pool, slow)
			time.AfterFunc(5*time.Millisecond, func() { stage.Cancel() })
			return stage
		},
		"timed out": func(t *testing.T, pool context.Context, slow *future) *future {
			brief, cancel := context.WithTimeout(pool, 5*time.Millisecond)
			t.Cleanup(cancel)
			return stageOn(brief, slow)
		},
	}
	for name, stage := range stages {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool, held := heldUp(t)
				assert.NoError(t, getSoon(forkjoin.Any(stage(t, pool, async(pool, held.Wait)), async(pool, pause))))
			})
		})
	}
}

// The second waiter has seen to no input, and a stage that is a direct input becomes ready.
func TestALaterWaiterForAnyServesAStageWhileTheFirstKeepsToASlowInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := testenv.Start(t, executor.New, executor.Fixed(2))
		pool, held := heldUp(t)
		promise, signal := forkjoin.NewPromise[int]()
		time.AfterFunc(10*time.Millisecond, func() { promise.Resolve(0) })
		shared := forkjoin.Any(async(pool, held.Wait), stageOn(pool, signal))
		submit(t, e, func() (int, error) { return shared.Get(bg) })
		synctest.Wait()
		second := submit(t, e, func() (int, error) { return 0, getSoon(shared) })
		assert.NoError(t, testenv.ErrOf(second.Get(bg)))
	})
}

// Each look comes to another of the tasks, none of which may start. Waiters that woke each other
// over that would never let the bubble's clock move.
func TestWaitersForAnyComeToRestWhileNoInputCanStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, held := on(t, forkjoin.Config{Workers: 1, MaxSpares: -1}), testenv.GateFor(t)
		async(pool, held.Wait)
		synctest.Wait()
		inputs := make([]*future, 5)
		for i := range inputs {
			inputs[i] = stageOn(pool, async(pool, pause))
		}
		shared := forkjoin.Any(inputs...)
		go shared.Get(bg)
		assert.ErrorIs(t, getSoon(shared), context.DeadlineExceeded)
		held.Open()
		assert.NoError(t, getSoon(shared))
	})
}

// An executor's task passes over running inputs as it looks, and the other's leaving has it look.
func TestAWaiterForAnyThatWakesEarlyGoesOnFollowingItsTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := testenv.Start(t, executor.New, executor.Fixed(2))
		pool, _ := heldUp(t)
		shared := forkjoin.Any(stageOn(pool, stageOn(pool, async(pool, pause))))
		patient := submit(t, e, func() (int, error) { return 0, getSoon(shared) })
		synctest.Wait()
		brief, cancel := context.WithTimeout(bg, 2*time.Millisecond)
		defer cancel()
		hasty := submit(t, e, func() (int, error) { return shared.Get(brief) })
		assert.ErrorIs(t, testenv.ErrOf(hasty.Get(bg)), context.DeadlineExceeded)
		assert.NoError(t, testenv.ErrOf(patient.Get(bg)))
	})
}

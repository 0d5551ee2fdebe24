package executor_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// spawnUntil keeps a worker busy until stop is set, with tasks that each submit width
// more. It fails the test if that takes too many.
func spawnUntil(t *testing.T, width int, stop *atomic.Bool, execute func(func(context.Context)) error) {
	var laps atomic.Int64
	var again func(context.Context)
	again = func(context.Context) {
		if laps.Add(1) > 50_000 && !stop.Swap(true) {
			t.Error("a task starved")
		}
		for i := 0; i < width && !stop.Load(); i++ {
			assert.NoError(t, execute(again))
		}
	}
	again(bg)
}

func executeOn(e *executor.Executor) func(func(context.Context)) error {
	return func(fn func(context.Context)) error { return e.Execute(bg, fn) }
}

func TestStealingRunsTheSiblingsOfAnEndlessTask(t *testing.T) {
	for _, width := range []int{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			e := start(t, executor.WorkStealing(1))
			var stop atomic.Bool
			require.NoError(t, e.Execute(bg, func(ctx context.Context) {
				left := 20
				for range left {
					assert.NoError(t, e.Execute(ctx, func(context.Context) {
						if left--; left == 0 {
							stop.Store(true)
						}
					}))
				}
				spawnUntil(t, width, &stop, executeOn(e))
			}))
			assert.Zero(t, atRest(e).Queued)
		})
	}
}

func TestStealingRunsTheChildOfABlockedTaskBesideBusyWorkers(t *testing.T) {
	for name, load := range map[string]func(*testing.T, *executor.Executor, *atomic.Bool){
		"from its deque": func(t *testing.T, e *executor.Executor, stop *atomic.Bool) { spawnUntil(t, 1, stop, executeOn(e)) },
		"from outside": func(t *testing.T, e *executor.Executor, stop *atomic.Bool) {
			// Each task has another goroutine put its successor in the shared queue.
			spawnUntil(t, 1, stop, func(fn func(context.Context)) error {
				result := make(chan error)
				go func() { result <- e.Execute(bg, fn) }()
				return <-result
			})
		},
	} {
		bubble(t, name, func(t *testing.T) {
			e := start(t, executor.WorkStealing(2))
			var stop atomic.Bool
			g := newGate(t)
			submit(t, e, g.before(func(context.Context) (int, error) {
				load(t, e, &stop)
				return 0, nil
			}))
			synctest.Wait()
			get(t, submit(t, e, func(context.Context) (int, error) {
				child := submit(t, e, func(context.Context) (int, error) {
					stop.Store(true)
					return 0, nil
				})
				g.Open()
				<-child.Done()
				return 0, nil
			}))
			synctest.Wait()
		})
	}
}

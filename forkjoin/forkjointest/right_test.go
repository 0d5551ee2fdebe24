package forkjointest_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRightProgramPassesOnBothKindsOfPool(t *testing.T) {
	for name, right := range rights {
		t.Run(name, func(t *testing.T) {
			t.Run("ordinary", func(t *testing.T) { right(t, forkjointest.Context(t)) })
			forkjointest.Check(t, right)
		})
	}
}

var errStop = errors.New("stop")

// rights have no mistake. Most share memory with no more order than they need.
var rights = map[string]program{
	"recursion": inRun(func(t *testing.T, root *task) { assert.Equal(t, 21, fib(root, 8)) }),
	"disjoint_halves": inRun(func(t *testing.T, root *task) {
		s := []int{1, 2}
		forkjoin.SplitDo(root, func(_ *task, i int) { s[i] *= 2 }, 0, 1)
		forkjoin.Do(root, func(*task) { s[1]++ }, nothing, func(*task) { s[0]++ })
		assert.Equal(t, []int{3, 5}, s)
	}),
	"SplitN": inRun(func(t *testing.T, root *task) {
		s := make([]int, 5)
		forkjoin.SplitN(root, len(s), func(_ *task, i int) { s[i] = i })
		assert.Equal(t, testenv.UpTo(5), s)
	}),
	"keys_read_what_their_dependencies_wrote": inRun(func(t *testing.T, root *task) {
		fibs := []int{0, 1, 0, 0, 0, 0, 0, 0, 0}
		var m *forkjoin.Memo[int, int]
		m = forkjoin.NewMemo(func(t *task, n int) (_ int, err error) {
			if n >= 2 {
				_, err = m.GetAll(t, n-1, n-2)
				fibs[n] += fibs[n-1] + fibs[n-2]
			}
			return fibs[n], err
		})
		values, err := m.GetAll(root, 8, 7)
		assert.NoError(t, err)
		assert.Equal(t, []int{21, 13}, values)
	}),
	"cycle_of_keys_is_handled": inRun(func(t *testing.T, root *task) {
		var m *forkjoin.Memo[int, int]
		m = forkjoin.NewMemo(func(t *task, n int) (int, error) { return m.Get(t, (n+1)%3) })
		assert.ErrorContains(t, testenv.ErrOf(m.GetAll(root, 0, 1, 2)), `waits for task "2"`)
	}),
	"nested_Both": inRun(func(t *testing.T, root *task) {
		local, c := forkjoin.NewLocal[int](nil), make(chan int)
		fork(root, func(*task) { forkjoin.Blocking(func() { c <- 1 }) })
		var count func(*task, int) int
		count = func(t *task, n int) (x int) {
			if *local.Get(t)++; n == 0 {
				fork(t, func(*task) { x++ }).Join(t)
				return x
			}
			half := func(t *task) int { return count(t, n-1) }
			return add(forkjoin.Both(t, half, half))
		}
		received := func(*task) (x int) { forkjoin.Blocking(func() { x = <-c }); return x }
		assert.Equal(t, 9, add(forkjoin.Both(root, received, func(t *task) int { return count(t, 3) })))
	}),
	"first_of_Both_panics_or_exits": func(t *testing.T, ctx context.Context) {
		for _, leave := range []func(){func() { panic(errStop) }, runtime.Goexit} {
			_, err := forkjoin.Async(ctx, nil, func(t *task) (int, error) {
				return add(forkjoin.Both(t, func(*task) int { leave(); return 0 }, func(t *task) int { return fib(t, 2) })), nil
			}).Get(ctx)
			assert.ErrorAs(t, err, new(*forkjoin.PanicError))
		}
	},
	"read_after_a_join": inRun(func(t *testing.T, root *task) {
		x := 1
		fork(root, func(t *task) { fork(t, func(*task) { x++ }) }).Join(root)
		assert.Equal(t, 2, x)
	}),
	"read_after_Wait": inRun(func(t *testing.T, root *task) {
		s := make([]int, 5)
		for i := range s {
			root.Go(func(*task) error { s[i] = i; return nil })
		}
		assert.NoError(t, root.Wait())
		assert.Equal(t, testenv.UpTo(5), s)
	}),
	"read_after_Done": inRun(func(t *testing.T, root *task) {
		x := 0
		f := fork(root, func(*task) { x++ })
		forkjoin.Blocking(func() { <-f.Done() })
		assert.Equal(t, 1, x)
	}),
	"branch_waits_for_its_forks": inRun(func(t *testing.T, root *task) {
		var s [2]int
		forkjoin.SplitDo(root, func(t *task, i int) { fork(t, func(*task) { s[i]++ }) }, 0, 1)
		assert.Equal(t, [2]int{1, 1}, s)
	}),
	"each_sibling_joins_the_last": inRun(func(t *testing.T, root *task) {
		x, last := 0, fork(root, nothing)
		for range 10 {
			before := last
			last = fork(root, func(t *task) { before.Join(t); x++ })
		}
		last.Join(root)
		assert.Equal(t, 10, x)
	}),
	"promise_between_forks": inRun(func(t *testing.T, root *task) {
		x := 0
		p, f := forkjoin.NewPromise[int]()
		fork(root, func(*task) { f.Get(context.Background()); assert.Equal(t, 1, x) })
		fork(root, func(*task) { x++; p.Resolve(0) })
	}),
	"chain_of_stages": func(t *testing.T, ctx context.Context) {
		x := 0
		f := forkjoin.Async(ctx, nil, func(*task) (int, error) { x++; return 1, nil })
		f = forkjoin.Then(ctx, f, func(context.Context, int) (int, error) { x++; return 0, errStop })
		f = forkjoin.Then(ctx, f, func(context.Context, int) (int, error) { x += 100; return 0, nil })
		f = forkjoin.Catch(ctx, f, func(context.Context, error) (int, error) { x++; return x, nil })
		_, never := forkjoin.NewPromise[int]()
		values, err := forkjoin.All(f, forkjoin.Any(forkjoin.Then(ctx, never, func(context.Context, int) (int, error) { return 0, nil }), f)).Get(ctx)
		assert.NoError(t, err)
		assert.Equal(t, []int{3, 3}, values)
	},
	"mutex_held_across_a_split": inRun(func(t *testing.T, root *task) {
		var mu sync.Mutex
		total := 0
		forkjoin.SplitDo(root, func(t *task, n int) {
			mu.Lock()
			defer mu.Unlock()
			total += fib(t, n)
		}, 1, 2)
		assert.Equal(t, 2, total)
	}),
	"scratch_by_Worker": inRun(func(t *testing.T, root *task) {
		counts := make([]int, runtime.GOMAXPROCS(0)+8)
		var count func(*task, int)
		count = func(t *task, depth int) {
			mine := &counts[t.Worker()]
			if *mine++; depth > 0 {
				forkjoin.SplitDo(t, count, depth-1, depth-1)
				*mine++
			}
		}
		count(root, 4)
		assert.Equal(t, 31+15, sum(counts))
	}),
	"Local_in_forks": inRun(func(t *testing.T, root *task) {
		local := forkjoin.NewLocal[int](nil)
		for range 10 {
			mine := local.Get(root)
			fork(root, func(t *task) { *local.Get(t)++ })
			*mine++
		}
		root.Wait()
		total := 0
		for _, n := range local.All() {
			total += *n
		}
		assert.Equal(t, 20, total)
	}),
	"RangeWith_states": func(t *testing.T, ctx context.Context) {
		states, err := parallel.RangeWith(ctx, 100, func() *int { return new(int) }, func(n *int, lo, hi int) error {
			*n += hi - lo
			return nil
		})
		require.NoError(t, err)
		total := 0
		for _, n := range states {
			total += *n
		}
		assert.Equal(t, 100, total)
	},
	"limit_of_one_needs_no_lock": func(t *testing.T, ctx context.Context) {
		ctx, calls := parallel.WithLimit(ctx, 1), 0
		assert.NoError(t, parallel.For(ctx, 5, func(int) error { calls++; return nil }))
		for range parallel.MapSeq(ctx, slices.Values(testenv.UpTo(5)), func(int) (int, error) { calls++; return 0, nil }) {
		}
		assert.Equal(t, 10, calls)
	},
	"forks_talk_over_channels": inRun(func(t *testing.T, root *task) {
		ping, pong := make(chan []int), make(chan []int)
		fork(root, func(t *task) {
			for s := range ping {
				s[0] += fib(t, 2)
				pong <- s
			}
		})
		s := []int{0}
		for range 10 {
			forkjoin.Blocking(func() { ping <- s; s = <-pong })
		}
		close(ping)
		assert.Equal(t, 10, s[0])
	}),
	"forks_meet_at_a_barrier": inRun(func(t *testing.T, root *task) {
		var barrier sync.WaitGroup
		arrived := make([]int, 6)
		barrier.Add(len(arrived))
		for i := range arrived {
			fork(root, func(*task) {
				arrived[i] = 1
				barrier.Done()
				forkjoin.Blocking(barrier.Wait)
				assert.Equal(t, len(arrived), sum(arrived))
			})
		}
	}),
	"forks_share_a_pipe": inRun(func(t *testing.T, root *task) {
		r, w := io.Pipe()
		fork(root, func(*task) { forkjoin.Blocking(func() { io.WriteString(w, "text"); w.Close() }) })
		forkjoin.Blocking(func() {
			text, _ := io.ReadAll(r)
			assert.Equal(t, "text", string(text))
		})
	}),
	"fork_polls_until_another_fails": func(t *testing.T, ctx context.Context) {
		if runtime.GOMAXPROCS(0) == 1 {
			t.Skip("an ordinary pool needs two workers for this")
		}
		assert.Equal(t, errStop, run(ctx, func(root *task) {
			root.Go(func(*task) error { return errStop })
			for root.Err() == nil {
			}
		}))
	},
	"failure_ends_a_wait_on_the_context": func(t *testing.T, ctx context.Context) {
		assert.Equal(t, errStop, run(ctx, func(root *task) {
			root.Go(func(*task) error { return errStop })
			run(root.Context(), func(t *task) { forkjoin.Blocking(func() { <-t.Context().Done() }) })
		}))
	},
	"failure_ends_a_join": func(t *testing.T, ctx context.Context) {
		_, never := forkjoin.NewPromise[int]()
		assert.Equal(t, errStop, run(ctx, func(root *task) {
			root.Go(func(*task) error { return errStop })
			assert.Equal(t, errStop, testenv.ErrOf(never.Join(root)))
		}))
	},
	"cancellation_reaches_nested_runs_at_once": func(t *testing.T, ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		assert.ErrorIs(t, run(ctx, func(outer *task) {
			run(outer.Context(), func(middle *task) {
				run(middle.Context(), func(inner *task) {
					cancel()
					assert.ErrorIs(t, inner.Err(), context.Canceled)
					fork(inner, func(*task) { t.Error("a fork of a cancelled run started") })
				})
			})
		}), context.Canceled)
	},
	"unobserved_error_fails_the_run": func(t *testing.T, ctx context.Context) {
		fail := func(*task) (int, error) { return 0, errStop }
		assert.Equal(t, errStop, run(ctx, func(root *task) { forkjoin.Fork(root, fail) }))
		assert.NoError(t, run(ctx, func(root *task) { forkjoin.Fork(root, fail).Join(root) }))
	},
	"cancelled_fork_runs_or_fails": inRun(func(t *testing.T, root *task) {
		ran := false
		f := fork(root, func(*task) { ran = true })
		cancelled := f.Cancel()
		_, err := f.Join(root)
		assert.Equal(t, cancelled, errors.Is(err, context.Canceled))
		assert.Equal(t, !cancelled, ran)
	}),
	"panic_of_a_branch_is_recovered": inRun(func(t *testing.T, root *task) {
		func() {
			defer func() { assert.ErrorIs(t, recover().(*forkjoin.PanicError), errStop) }()
			forkjoin.Do(root, nothing, func(*task) { panic(errStop) })
		}()
		assert.Equal(t, 2, fib(root, 3))
	}),
	"panic_and_Goexit_fail_the_run": func(t *testing.T, ctx context.Context) {
		var p *forkjoin.PanicError
		assert.ErrorAs(t, run(ctx, func(root *task) { fork(root, func(*task) { panic(1) }) }), &p)
		_, err := forkjoin.Async(ctx, nil, func(t *task) (int, error) {
			forkjoin.Do(t, nothing, func(*task) { runtime.Goexit() })
			return 0, nil
		}).Get(ctx)
		assert.ErrorAs(t, err, &p)
	},
	"deadlock_is_reported_through_stages": func(t *testing.T, ctx context.Context) {
		p, self := forkjoin.NewPromise[*future]()
		f := forkjoin.Async(ctx, nil, func(t *task) (int, error) {
			t.SetName("ring")
			f, _ := self.Join(t)
			_, err := forkjoin.All(forkjoin.Then(ctx, f, func(context.Context, int) (int, error) { return 0, nil })).Join(t)
			return 0, err
		})
		p.Resolve(f)
		var deadlock *forkjoin.DeadlockError
		require.ErrorAs(t, testenv.ErrOf(f.Get(ctx)), &deadlock)
		assert.Equal(t, "ring", deadlock.Cycle[0].Name)
	},
	"Context_Err_and_Fail_from_anywhere": func(t *testing.T, ctx context.Context) {
		var leaked leak
		assert.Equal(t, errStop, run(ctx, func(root *task) {
			leaked = leakOf(root)
			forkjoin.Do(root, func(*task) { sink(root.Context()); sink(root.Err()) }, func(*task) { root.Fail(errStop) })
		}))
		kept := leaked.task()
		assert.NotPanics(t, func() { kept.Fail(kept.Err()); sink(kept.Context().Err()) })
	},
	"successor_outlives_its_run": func(t *testing.T, ctx context.Context) {
		laps, done := 0, make(chan error)
		var lap func(*task) (int, error)
		lap = func(t *task) (int, error) {
			if laps++; laps < 20 {
				forkjoin.Async(t.Context(), nil, lap)
			} else {
				done <- t.Err()
			}
			return 0, nil
		}
		forkjoin.Async(ctx, nil, lap)
		assert.NoError(t, <-done)
	},
	"iterator_stays_on_its_goroutine": func(t *testing.T, ctx context.Context) {
		use := func(ctx context.Context) {
			s, pulled := pull(), 0
			defer s.stop()
			count := func(*task) int { pulled, _ = s.next(); return 0 }
			assert.NoError(t, run(ctx, func(t *task) {
				count(t)
				fib(t, 3)
				forkjoin.Both(t, count, (*task).Err)
				run(t.Context(), func(t *task) { count(t) })
			}))
			assert.NoError(t, parallel.For(ctx, 1, func(int) error { count(nil); return nil }))
			assert.NoError(t, parallel.Pipe(ctx, source(2),
				func(context.Context, int) (int, error) { return 0, nil }, func(int) error { count(nil); return nil }))
			assert.Equal(t, 5, pulled)
		}
		use(ctx)
		assert.NoError(t, run(ctx, func(root *task) { fork(root, func(t *task) { use(t.Context()) }) }))
	},
	"plain_goroutines_call_in": func(t *testing.T, ctx context.Context) {
		var callers sync.WaitGroup
		got := make([]int, 3)
		for i := range got {
			callers.Go(func() { run(ctx, func(t *task) { got[i] = fib(t, 4) }) })
		}
		callers.Wait()
		assert.Equal(t, []int{3, 3, 3}, got)
	},
	"tasks_of_an_executor_and_of_another_pool": func(t *testing.T, ctx context.Context) {
		e := testenv.Start(t, executor.New, executor.Fixed(1))
		other := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
		x := 0
		assert.NoError(t, run(ctx, func(root *task) {
			f, _ := executor.Submit(root.Context(), e, func(ctx context.Context) (int, error) {
				return 0, run(ctx, func(*task) { x++ })
			})
			f.Join(root)
			mine := fork(root, func(*task) { x++ })
			root.Fail(other.Do(root.Context(), func(t *task) error { return testenv.ErrOf(mine.Join(t)) }))
		}))
		assert.Equal(t, 2, x)
	},
}

func TestBubbleInsideCheckKeepsExactTime(t *testing.T) {
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var woken atomic.Int32
			assert.NoError(t, parallel.For(ctx, 3, func(int) error { time.Sleep(time.Hour); woken.Add(1); return nil }))
			assert.Equal(t, time.Hour, time.Since(start))
			assert.EqualValues(t, 3, woken.Load())

			_, never := forkjoin.NewPromise[int]()
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			assert.ErrorIs(t, run(ctx, func(root *task) {
				run(root.Context(), func(t *task) { fork(t, func(t *task) { never.Join(t) }) })
			}), context.DeadlineExceeded)
			assert.Equal(t, time.Hour+time.Minute, time.Since(start))
		})
	})
}

func sum(s []int) (total int) {
	for _, n := range s {
		total += n
	}
	return total
}

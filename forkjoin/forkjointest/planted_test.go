package forkjointest_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

// races have a data race each, between lines that are marked.
var races = map[string]program{
	"halves_overlap_by_one": inRun(func(_ *testing.T, root *task) {
		s := make([]int, 101)
		forkjoin.SplitDo(root, func(_ *task, s []int) {
			for i := range s {
				s[i] = i // race
			}
		}, s[:51], s[50:])
	}),
	"combine_keeps_a_count_for_each_key": func(_ *testing.T, ctx context.Context) {
		var calls [5]int
		parallel.ReduceBy(ctx, testenv.UpTo(500), func(x int) (int, int) { return x % 5, x % 5 }, func(key, _ int) int {
			calls[key]++ // race
			return key
		})
	},
	"leaves_share_an_accumulator": inRun(func(_ *testing.T, root *task) {
		total := 0
		var sum func(*task, []int)
		sum = func(t *task, s []int) {
			if len(s) == 1 {
				total += s[0] // race
			} else {
				forkjoin.SplitDo(t, sum, s[:len(s)/2], s[len(s)/2:])
			}
		}
		sum(root, testenv.UpTo(8))
	}),
	"split_behind_ShouldSplit": inRun(func(_ *testing.T, root *task) {
		calls := 0
		count := func(*task, int) { calls++ } // race
		if root.ShouldSplit() {
			forkjoin.SplitDo(root, count, 0, 1)
		}
	}),
	"Both_reads_what_the_other_writes": inRun(func(_ *testing.T, root *task) {
		x := 0
		forkjoin.Both(root,
			func(*task) int { x = 1; return 0 }, // race
			func(*task) int { return x })        // race
	}),
	"first_and_last_of_Do": inRun(func(_ *testing.T, root *task) {
		m := map[int]int{}
		set := func(*task) { m[0] = 1 } // race
		forkjoin.Do(root, set, nothing, nothing, nothing, set)
	}),
	"first_and_last_of_SplitN": inRun(func(_ *testing.T, root *task) {
		s := make([]int, 4)
		forkjoin.SplitN(root, 5, func(_ *task, i int) { s[i%4]++ }) // race
	}),
	"keys_of_a_Memo": inRun(func(_ *testing.T, root *task) {
		calls := 0
		count := func(*task, int) (int, error) { calls++; return 0, nil } // race
		forkjoin.NewMemo(count).GetAll(root, 1, 2)
	}),
	"read_before_a_join": inRun(func(_ *testing.T, root *task) {
		x := 0
		f := fork(root, func(*task) { x = 1 }) // race
		sink(x)                                // race
		f.Join(root)
	}),
	"read_after_the_wrong_join": inRun(func(_ *testing.T, root *task) {
		x := 0
		fork(root, func(*task) { x = 1 }) // race
		fork(root, nothing).Join(root)
		sink(x) // race
	}),
	"read_before_Wait": inRun(func(_ *testing.T, root *task) {
		x := 0
		root.Go(func(*task) error { x = 1; return nil }) // race
		sink(x)                                          // race
		root.Wait()
	}),
	"siblings_join_the_same_future": inRun(func(_ *testing.T, root *task) {
		x, f := 0, fork(root, nothing)
		between(root, &x, func(t *task) { f.Join(t) })
	}),
	"siblings_wait_for_the_same_promise": inRun(func(_ *testing.T, root *task) {
		x := 0
		p, f := forkjoin.NewPromise[int]()
		fork(root, func(*task) { p.Resolve(1) })
		between(root, &x, func(t *task) { f.Get(t.Context()) })
	}),
	"siblings_each_nest_a_run": inRun(func(_ *testing.T, root *task) {
		between(root, new(int), func(t *task) {
			run(t.Context(), func(t *task) { sink(t.Context().Done()); fork(t, nothing).Join(t) })
		})
	}),
	"siblings_each_start_a_stage": inRun(func(_ *testing.T, root *task) {
		between(root, new(int), func(t *task) {
			f := forkjoin.Async(t.Context(), nil, func(*task) (int, error) { return 0, nil })
			forkjoin.Then(t.Context(), f, func(context.Context, int) (int, error) { return 0, nil }).Join(t)
		})
	}),
	"two_detached_runs": func(_ *testing.T, ctx context.Context) {
		x := 0
		count := func(*task) (int, error) { x++; return 0, nil } // race
		forkjoin.All(forkjoin.Async(ctx, nil, count), forkjoin.Async(ctx, nil, count)).Get(ctx)
	},
	"two_stages_of_one_future": func(_ *testing.T, ctx context.Context) {
		x := 0
		p, f := forkjoin.NewPromise[int]()
		count := func(context.Context, int) (int, error) { x++; return 0, nil } // race
		both := forkjoin.All(forkjoin.Then(ctx, f, count), forkjoin.Then(ctx, f, count))
		p.Resolve(0)
		both.Get(ctx)
	},
	"shared_append": func(_ *testing.T, ctx context.Context) {
		var out []int
		parallel.For(ctx, 3, func(i int) error { out = append(out, i); return nil }) // race
	},
	"neighbouring_iterations": func(_ *testing.T, ctx context.Context) {
		farApart(ctx, 5000, 2500, 2501)
	},
	"far_apart_iterations": func(_ *testing.T, ctx context.Context) {
		farApart(ctx, 100_000, 3, 99_998)
	},
	"iterations_a_power_of_two_apart": func(_ *testing.T, ctx context.Context) {
		farApart(ctx, 1<<13, 0, 1<<12)
	},
	"range_runs_one_too_far": func(_ *testing.T, ctx context.Context) {
		s := make([]int, 11)
		parallel.Range(ctx, 10, func(lo, hi int) error {
			for i := lo; i <= hi; i++ {
				s[i] = i // race
			}
			return nil
		})
	},
	"under_a_limit": func(_ *testing.T, ctx context.Context) {
		x := 0
		parallel.For(parallel.WithLimit(ctx, 2), 4, func(int) error { x++; return nil }) // race
	},
	"loop_with_no_context": func(*testing.T, context.Context) {
		x := 0
		parallel.For(context.Background(), 2, func(int) error { x++; return nil }) // race
	},
	"run_with_no_context_in_a_fork": inRun(func(_ *testing.T, root *task) {
		fork(root, func(*task) {
			x := 0
			run(context.TODO(), func(t *task) { forkjoin.SplitDo(t, func(*task, int) { x++ }, 0, 1) }) // race
		})
	}),
	"siblings_each_call_with_no_context": inRun(func(_ *testing.T, root *task) {
		between(root, new(int), func(*task) { parallel.For(context.Background(), 2, func(int) error { return nil }) })
	}),
	"beside_a_Local": inRun(func(_ *testing.T, root *task) {
		x, local := 0, forkjoin.NewLocal[int](nil)
		forkjoin.SplitDo(root, func(t *task, _ int) { *local.Get(t)++; x++ }, 0, 1) // race
	}),
	"after_talking_over_a_channel": inRun(func(_ *testing.T, root *task) {
		x, c := 0, make(chan int)
		fork(root, func(*task) { c <- 1; x++ }) // race
		fork(root, func(*task) { <-c; x++ })    // race
	}),
}

// sink uses a value.
//
//go:noinline
func sink(any) {}

// between has two branches touch x, one before and one after each calls fn. If
// the first is to end before the second starts, any edge within fn hides that.
func between(t *task, x *int, fn func(*task)) {
	var ended atomic.Bool
	forkjoin.Do(t, func(t *task) {
		*x = 1 // race
		fn(t)
		hidden(func() { ended.Store(true) })
	}, func(t *task) {
		var second bool
		hidden(func() { second = ended.Load() })
		if fn(t); second {
			*x = 2 // race
		}
	})
}

func farApart(ctx context.Context, n, i, j int) {
	x := 0
	parallel.For(ctx, n, func(k int) error {
		if k == i || k == j {
			x = k // race
		}
		return nil
	})
	sink(x)
}

// algorithms call each function of package parallel on an input as short as can
// have two calls of f at once.
var algorithms = map[string]func(ctx context.Context, f func()){
	"For":   func(ctx context.Context, f func()) { parallel.For(ctx, 2, func(int) error { f(); return nil }) },
	"Range": func(ctx context.Context, f func()) { parallel.Range(ctx, 2, func(_, _ int) error { f(); return nil }) },
	"ForEach": func(ctx context.Context, f func()) {
		parallel.ForEach(ctx, testenv.UpTo(2), func(context.Context, int) error { f(); return nil })
	},
	"RangeWith": func(ctx context.Context, f func()) {
		parallel.RangeWith(ctx, 2, func() int { return 0 }, func(_, _, _ int) error { f(); return nil })
	},
	"Map": func(ctx context.Context, f func()) {
		parallel.Map(ctx, testenv.UpTo(2), func(int) (int, error) { f(); return 0, nil })
	},
	"FlatMap": func(ctx context.Context, f func()) {
		parallel.FlatMap(ctx, testenv.UpTo(2), func(dst []int, _ int) ([]int, error) { f(); return dst, nil })
	},
	"Filter": func(ctx context.Context, f func()) {
		parallel.Filter(ctx, testenv.UpTo(2), func(int) bool { f(); return true })
	},
	"Reduce": func(ctx context.Context, f func()) {
		parallel.Reduce(ctx, testenv.UpTo(2), func([]int) int { f(); return 0 }, add)
	},
	"ReduceRange": func(ctx context.Context, f func()) {
		parallel.ReduceRange(ctx, 2, func(_, _ int) int { f(); return 0 }, add)
	},
	"Scan": func(ctx context.Context, f func()) {
		parallel.Scan(ctx, testenv.UpTo(5), func(a, b int) int { f(); return a + b })
	},
	"IndexFunc": func(ctx context.Context, f func()) {
		parallel.IndexFunc(ctx, testenv.UpTo(2), func(int) bool { f(); return false })
	},
	"Find": func(ctx context.Context, f func()) {
		parallel.Find(ctx, 2, func(context.Context, int) (int, bool, error) { f(); return 0, false, nil })
	},
	"SortFunc": func(ctx context.Context, f func()) {
		parallel.SortFunc(ctx, testenv.UpTo(4), func(a, b int) int { f(); return cmp.Compare(a, b) })
	},
	"SortStableFunc": func(ctx context.Context, f func()) {
		parallel.SortStableFunc(ctx, testenv.UpTo(4), func(a, b int) int { f(); return cmp.Compare(a, b) })
	},
	"NthFunc": func(ctx context.Context, f func()) {
		parallel.NthFunc(ctx, testenv.UpTo(4), 1, func(a, b int) int { f(); return cmp.Compare(a, b) })
	},
	"TopFunc": func(ctx context.Context, f func()) {
		parallel.TopFunc(ctx, testenv.UpTo(4), 1, func(a, b int) int { f(); return cmp.Compare(a, b) })
	},
	"MergeFunc": func(ctx context.Context, f func()) {
		parallel.MergeFunc(ctx, []int{0, 2}, []int{1, 3}, func(a, b int) int { f(); return cmp.Compare(a, b) })
	},
	"SortBy": func(ctx context.Context, f func()) {
		parallel.SortBy(ctx, testenv.UpTo(2), func(x int) int { f(); return x })
	},
	"GroupBy": func(ctx context.Context, f func()) {
		parallel.GroupBy(ctx, testenv.UpTo(2), func(x int) int { f(); return x })
	},
	"ReduceBy": func(ctx context.Context, f func()) {
		parallel.ReduceBy(ctx, testenv.UpTo(2), func(x int) (int, int) { f(); return x, x }, add)
	},
	"ReduceBy_combine": func(ctx context.Context, f func()) {
		parallel.ReduceBy(ctx, testenv.UpTo(4), func(x int) (int, int) { return x / 2, x }, func(a, b int) int { f(); return a + b })
	},
	"ReduceBy_one_key": func(ctx context.Context, f func()) {
		parallel.ReduceBy(ctx, testenv.UpTo(4), func(x int) (int, int) { return 0, x }, func(a, b int) int { f(); return a + b })
	},
	"Walk": func(ctx context.Context, f func()) {
		parallel.Walk(ctx, []int{0}, func(x int, add func(int)) error {
			if f(); x == 0 {
				add(1)
				add(2)
			}
			return nil
		})
	},
	"MapSeq": func(ctx context.Context, f func()) {
		for range parallel.MapSeq(ctx, slices.Values(testenv.UpTo(2)), func(int) (int, error) { f(); return 0, nil }) {
		}
	},
	"Pipe": func(ctx context.Context, f func()) {
		parallel.Pipe(ctx, source(2), func(context.Context, int) (int, error) { f(); return 0, nil }, func(int) error { return nil })
	},
}

func init() {
	for name, call := range algorithms {
		races["shared_count_in_"+name] = func(_ *testing.T, ctx context.Context) {
			calls := 0
			call(ctx, func() { calls++ }) // race
		}
		if name != "Pipe" { // it blocks, so the second call would start before the first ended
			races["siblings_each_call_"+name] = func(_ *testing.T, ctx context.Context) {
				run(ctx, func(root *task) { between(root, new(int), func(*task) { call(ctx, func() {}) }) })
			}
		}
	}
}

const (
	wrongTask = "used outside the function that received it"
	returned  = "used after its function returned"
	unequal   = "Not equal"
)

// mistakes are found without the race detector too.
var mistakes = map[string]struct {
	report string
	program
}{
	"outer_task_in_a_branch": {wrongTask, inRun(func(_ *testing.T, root *task) {
		outer := leakOf(root)
		forkjoin.Do(root, nothing, func(*task) { fib(outer.task(), 2) })
	})},
	"outer_task_in_a_fork": {wrongTask, inRun(func(_ *testing.T, root *task) {
		outer := leakOf(root)
		fork(root, func(*task) { fork(outer.task(), nothing) }).Join(root)
	})},
	"outer_task_in_a_loop": {wrongTask, inRun(func(_ *testing.T, root *task) {
		outer := leakOf(root)
		root.Fail(parallel.For(root.Context(), 2, func(int) error { outer.task().Worker(); return nil }))
	})},
	"task_kept_from_a_branch": {returned, inRun(func(_ *testing.T, root *task) {
		var kept leak
		forkjoin.Do(root, func(t *task) { kept = leakOf(t) }, nothing)
		forkjoin.Do(root, func(*task) { kept.task().Wait() }, nothing)
	})},
	"append_in_order_under_a_lock": {unequal, func(t *testing.T, ctx context.Context) {
		var mu sync.Mutex
		var out []int
		parallel.For(ctx, 2, func(i int) error {
			mu.Lock()
			defer mu.Unlock()
			out = append(out, i)
			return nil
		})
		assert.Equal(t, []int{0, 1}, out)
	}},
	"last_store_wins": {unequal, inRun(func(t *testing.T, root *task) {
		var last atomic.Int32
		forkjoin.SplitDo(root, func(_ *task, x int32) { last.Store(x) }, 1, 2)
		assert.Equal(t, int32(2), last.Load())
	})},
	"fork_taken_to_start_late": {unequal, inRun(func(t *testing.T, root *task) {
		var started atomic.Bool
		fork(root, func(*task) { started.Store(true) })
		assert.Equal(t, false, started.Load())
	})},
	"first_error_taken_for_the_lowest": {unequal, func(t *testing.T, ctx context.Context) {
		errs := []error{errors.New("0"), errors.New("1")}
		assert.Equal(t, errs[0], parallel.For(ctx, 2, func(i int) error { return errs[i] }))
	}},
	"forks_join_each_other": {"would close a cycle", inRun(func(_ *testing.T, root *task) {
		p, other := forkjoin.NewPromise[*future]()
		a := forkjoin.Fork(root, func(t *task) (int, error) {
			b, _ := other.Join(t)
			return b.Join(t)
		})
		p.Resolve(fork(root, func(t *task) { t.Fail(testenv.ErrOf(a.Join(t))) }))
	})},
	"scratch_for_each_processor": {"index out of range", inRun(func(_ *testing.T, root *task) {
		scratch := make([]int, runtime.GOMAXPROCS(0))
		forkjoin.SplitDo(root, func(t *task, _ int) { scratch[t.Worker()]++ }, 0, 1)
	})},
	"keys_need_each_other": {`waits for task "key b"`, inRun(func(_ *testing.T, root *task) {
		var m *forkjoin.Memo[string, int]
		m = forkjoin.NewMemo(func(t *task, key string) (int, error) {
			return m.Get(t, map[string]string{"key a": "key b", "key b": "key a"}[key])
		})
		root.Fail(testenv.ErrOf(m.GetAll(root, "key a", "key b")))
	})},
	"test_panics": {"planted", func(*testing.T, context.Context) { panic("planted") }},
}

// crashes end the process, at the line that is marked.
var crashes = map[string]program{
	"fork_pulls": inRun(func(_ *testing.T, root *task) {
		s := pull()
		defer s.stop()
		fork(root, func(*task) { s.next() }).Join(root) // crash
	}),
	"loop_pulls_under_a_lock": func(*testing.T, context.Context) {
		var mu sync.Mutex
		s := pull()
		defer s.stop()
		parallel.For(context.Background(), 2, func(int) error {
			mu.Lock()
			defer mu.Unlock()
			s.next() // crash
			return nil
		})
	},
}

// A puller is a struct because magpievet does not follow an iterator into one.
type puller struct {
	next func() (int, bool)
	stop func()
}

func pull() (p puller) {
	p.next, p.stop = iter.Pull(slices.Values(testenv.UpTo(10)))
	return p
}

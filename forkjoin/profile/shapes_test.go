package profile_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type future = forkjoin.Future[int]

// after returns a task that joins some futures and then spends some units.
func after(units int, inputs ...*future) func(*forkjoin.Task) (int, error) {
	return func(t *forkjoin.Task) (int, error) {
		for _, f := range inputs {
			if _, err := f.Join(t); err != nil {
				return 0, err
			}
		}
		spend(units)
		return 0, nil
	}
}

// tree has a unit in each of its leaves.
func tree(t *forkjoin.Task, depth int) {
	if depth == 0 {
		spend(1)
		return
	}
	forkjoin.SplitDo(t, tree, depth-1, depth-1)
}

// A shape is a graph whose work and span, in units, are known.
type shape struct {
	name       string
	work, span int
	forks      int64 // negative if it depends on the schedule
	root       func(*forkjoin.Task) error
}

var classicShapes = []shape{
	{"chain", 6, 6, 6, func(t *forkjoin.Task) error {
		f := forkjoin.Fork(t, after(1))
		for range 5 {
			f = forkjoin.Fork(t, after(1, f))
		}
		return nil
	}},
	{"balanced tree", 8, 1, 7, func(t *forkjoin.Task) error {
		tree(t, 3)
		return nil
	}},
	{"serial prefix", 12, 5, 7, func(t *forkjoin.Task) error {
		spend(4)
		tree(t, 3)
		return nil
	}},
	{"diamond", 7, 5, 4, func(t *forkjoin.Task) error {
		top := forkjoin.Fork(t, after(1))
		left, right := forkjoin.Fork(t, after(2, top)), forkjoin.Fork(t, after(3, top))
		forkjoin.Fork(t, after(1, left, right))
		return nil
	}},
}

var otherShapes = []shape{
	{"no forks", 3, 3, 0, func(*forkjoin.Task) error {
		spend(3)
		return nil
	}},
	{"SplitN", 15, 5, 4, func(t *forkjoin.Task) error {
		forkjoin.SplitN(t, 5, func(_ *forkjoin.Task, i int) { spend(1 + i) })
		return nil
	}},
	{"diamond of keys", 10, 8, -1, func(t *forkjoin.Task) error {
		needs := map[int][]int{4: {2, 3}, 2: {1}, 3: {1}}
		var m *forkjoin.Memo[int, int]
		m = forkjoin.NewMemo(func(t *forkjoin.Task, key int) (int, error) {
			_, err := m.GetAll(t, needs[key]...)
			spend(key)
			return 0, err
		})
		return testenv.ErrOf(m.Get(t, 4))
	}},
	{"parent beside its fork", 7, 5, 1, func(t *forkjoin.Task) error {
		f := forkjoin.Fork(t, after(2))
		spend(4)
		_, err := after(1, f)(t)
		return err
	}},
	{"two rounds of Wait", 2000, 2, 2000, func(t *forkjoin.Task) error {
		for range 2 {
			for range 1000 {
				t.Go(func(*forkjoin.Task) error { spend(1); return nil })
			}
			t.Wait()
		}
		return nil
	}},
	{"fork that ends long before Wait", 6, 4, 1001, func(t *forkjoin.Task) error {
		long := forkjoin.Fork(t, after(3))
		promise, ended := forkjoin.NewPromise[int]()
		go func() { <-long.Done(); promise.Resolve(0) }()
		ended.Join(t)
		for range 1000 {
			forkjoin.Fork(t, after(0))
		}
		spend(2)
		t.Wait()
		spend(1)
		return nil
	}},
	{"Both and Do", 9, 5, 3, func(t *forkjoin.Task) error {
		forkjoin.Both(t, func(*forkjoin.Task) int { spend(1); return 0 }, func(*forkjoin.Task) int { spend(2); return 0 })
		forkjoin.Do(t, func(*forkjoin.Task) { spend(1) }, func(*forkjoin.Task) { spend(3) }, func(*forkjoin.Task) { spend(2) })
		return nil
	}},
	{"fork in a branch", 7, 4, 3, func(t *forkjoin.Task) error {
		forkjoin.SplitDo(t, func(t *forkjoin.Task, n int) { forkjoin.Fork(t, after(n)) }, 3, 3)
		spend(1)
		return nil
	}},
	{"recovered panic", 4, 4, -1, func(t *forkjoin.Task) error {
		defer func() {
			if recover() != nil {
				tree(t, 0)
			}
		}()
		forkjoin.Do(t, func(*forkjoin.Task) { spend(3); panic("lost") }, func(*forkjoin.Task) {})
		return nil
	}},
	{"nested run", 6, 3, 3, func(t *forkjoin.Task) error {
		spend(1)
		_, err := forkjoin.Run(t.Context(), nil, func(t *forkjoin.Task) (int, error) { tree(t, 2); return 0, nil })
		spend(1)
		return err
	}},
	{"nested loops", 24, 1, -1, func(t *forkjoin.Task) error {
		return parallel.For(t.Context(), 4, func(int) error {
			return parallel.For(t.Context(), 6, func(int) error { spend(1); return nil })
		})
	}},
	{"stream with a slow source", 6, 6, 2, func(t *forkjoin.Task) (err error) {
		source := func(yield func(int) bool) {
			yield(0)
			spend(3)
			yield(3)
		}
		for _, err = range parallel.MapSeq(t.Context(), source, func(n int) (int, error) { spend(n); return n, nil }) {
		}
		return err
	}},
	{"stages and All", 8, 6, 3, func(t *forkjoin.Task) error {
		all := forkjoin.All(forkjoin.Async(t.Context(), nil, after(2)), forkjoin.Fork(t, after(3)))
		last := forkjoin.Then(t.Context(), all, func(context.Context, []int) (int, error) { spend(2); return 0, nil })
		_, err := last.Get(t.Context())
		spend(1)
		return err
	}},
	{"wait for a promise", 2, 2, 0, func(t *forkjoin.Task) error {
		promise, f := forkjoin.NewPromise[int]()
		time.AfterFunc(10*unit, func() { promise.Resolve(0) })
		_, err := after(2, f)(t)
		return err
	}},
}

func TestShapesAreExactByTheTestClock(t *testing.T) {
	for _, s := range append(classicShapes, otherShapes...) {
		for _, workers := range []int{1, 2, 8} {
			t.Run(fmt.Sprintf("%s/%d", s.name, workers), func(t *testing.T) {
				r := exactly(t, workers, s.root)
				assert.Equal(t, time.Duration(s.work)*unit, r.Work, "work")
				assert.Equal(t, time.Duration(s.span)*unit, r.Span, "span")
				assert.Equal(t, float64(s.work)/float64(s.span), r.Parallelism())
				if s.forks >= 0 {
					assert.Equal(t, s.forks, r.Forks, "forks")
				}
			})
		}
	}
}

// A busy machine lengthens tasks by any amount, so each bound here follows from
// the graph and from the time that the same run took. On one worker they leave
// no more room than that run's sleeps overshot.
func TestShapesAreBoundedByTheRealClock(t *testing.T) {
	const bias = unit / 20 // more than Measure subtracts for its own readings
	atLeast := func(units int) time.Duration { return time.Duration(units)*unit - bias }
	for _, s := range classicShapes {
		for _, workers := range []int{1, 2} {
			t.Run(fmt.Sprintf("%s/%d", s.name, workers), func(t *testing.T) {
				p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: workers, MaxSpares: -1})
				start := time.Now()
				r, err := profile.Measure(t.Context(), p, s.root)
				elapsed := time.Since(start)
				require.NoError(t, err)

				assert.GreaterOrEqual(t, r.Span, atLeast(s.span), "span")
				assert.GreaterOrEqual(t, r.Work-r.Span, atLeast(s.work-s.span), "work off the longest chain")
				assert.LessOrEqual(t, r.Span, elapsed, "span")
				assert.LessOrEqual(t, r.Work, time.Duration(workers)*elapsed, "work")
			})
		}
	}
}

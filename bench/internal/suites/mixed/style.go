package mixed

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A style is a way to write a program's parallel work.
type style struct {
	name string
	each func(ctx context.Context, n int, body func(i int) error) error
	sort func(ctx context.Context, s []uint64, cmp func(a, b uint64) int) error
	fib  func(ctx context.Context, n int) (int, error)
}

// withMagpie uses the default pool, as the libraries of one program would.
var withMagpie = style{
	name: "magpie", each: parallel.For, sort: parallel.SortFunc[[]uint64],
	fib: func(ctx context.Context, n int) (int, error) {
		return forkjoin.Run(ctx, nil, func(t *forkjoin.Task) (int, error) { return jobs.FibSplit(t, n), nil })
	},
}

// withGoroutines keeps about one goroutine busy for each CPU, which is the
// kindest to other callers.
var withGoroutines = style{
	name: "goroutines", each: eachByGoroutines, sort: sortByGoroutines,
	fib: func(ctx context.Context, n int) (int, error) {
		// Each path leads to one of the calls eight levels down.
		var sum atomic.Int64
		err := eachByGoroutines(ctx, 1<<8, func(path int) error {
			m := n
			for level := range 8 {
				m -= 1 + path>>level&1
			}
			sum.Add(int64(jobs.FibSerial(m)))
			return nil
		})
		return int(sum.Load()), err
	},
}

func eachByGoroutines(ctx context.Context, n int, body func(i int) error) error {
	var (
		next atomic.Int64
		wg   sync.WaitGroup
	)
	errs := make([]error, min(n, runtime.GOMAXPROCS(0)))
	for w := range errs {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && errs[w] == nil; i = int(next.Add(1)) - 1 {
				errs[w] = cmp.Or(ctx.Err(), body(i))
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// sortByGoroutines deals the keys out by their top bits, and sorts each pile.
func sortByGoroutines(ctx context.Context, s []uint64, cmp func(a, b uint64) int) error {
	var piles [16][]uint64
	for _, x := range s {
		piles[x>>60] = append(piles[x>>60], x)
	}
	for i, pile := range piles {
		piles[i], s = s[:copy(s, pile)], s[len(pile):]
	}
	return eachByGoroutines(ctx, len(piles), func(i int) error { slices.SortFunc(piles[i], cmp); return nil })
}

// loop runs n items, each of which takes tens times 10 µs.
func (s style) loop(ctx context.Context, n, tens int) error {
	var ran atomic.Int64
	err := s.each(ctx, n, func(int) error {
		if tens > 0 {
			jobs.Spend(tens)
		}
		ran.Add(1)
		return nil
	})
	return cmp.Or(err, harness.Expect(ran.Load(), int64(n)))
}

// light is a call with next to nothing to do.
func (s style) light(ctx context.Context) error { return s.loop(ctx, 16, 0) }

// A heavy is a job that keeps every CPU busy for about a third of a second.
type heavy struct {
	name, about string
	prepare     func(harness.Scale, style) func(context.Context) error
}

var heavies = []heavy{
	{"loop", "a For of 30 µs items", func(scale harness.Scale, s style) func(context.Context) error {
		n := harness.Size(scale, 10_000*runtime.GOMAXPROCS(0), 10)
		return func(ctx context.Context) error { return s.loop(ctx, n, 3) }
	}},
	{"sort", "a SortFunc", func(scale harness.Scale, s style) func(context.Context) error {
		input := jobs.Random(harness.Size(scale, 1_500_000*runtime.GOMAXPROCS(0), 1000))
		keys, want := make([]uint64, len(input)), slices.Sorted(slices.Values(input))
		return func(ctx context.Context) error {
			copy(keys, input)
			if err := s.sort(ctx, keys, cmp.Compare); err != nil {
				return err
			}
			return harness.Expect(slices.Equal(keys, want), true)
		}
	}},
	{"recursion", "fib", func(scale harness.Scale, s style) func(context.Context) error {
		n := harness.Size(scale, 37, 18)
		if s.name == withGoroutines.name {
			n += 2 // without forks, this takes about as long
		}
		return func(ctx context.Context) error {
			got, err := s.fib(ctx, n)
			return cmp.Or(err, harness.Expect(got, jobs.Fibonacci(n)))
		}
	}},
}

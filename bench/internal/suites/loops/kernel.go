package loops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A kernel is the data and the bodies of a loop of any length. Every pass adds
// to what the last one left, so that one check covers them all.
type kernel struct {
	in, out []uint64
	total   uint64
	steps   int // for each element; with none, an element takes about 1 ns
}

func newKernel(n, steps int) *kernel {
	return &kernel{in: jobs.Random(n), out: make([]uint64, n), steps: steps}
}

func term(x uint64, steps int) uint64 {
	for range steps {
		x = x*x + 1
	}
	return x
}

// addRange is one piece of machine code for every contender, and so is sum.
//
//go:noinline
func (k *kernel) addRange(lo, hi int) error {
	out, steps := k.out[lo:hi], k.steps
	for i, x := range k.in[lo:hi] {
		out[i] += term(x, steps)
	}
	return nil
}

//go:noinline
func (k *kernel) sum(s []uint64) (sum uint64) {
	for _, x := range s {
		sum += term(x, k.steps)
	}
	return sum
}

func (k *kernel) addOne(i int) error {
	k.out[i] += term(k.in[i], k.steps)
	return nil
}

func (k *kernel) apply(x uint64) (uint64, error) { return term(x, k.steps), nil }

// current is the kernel of the sample being taken, for the top-level functions.
var current *kernel

func addRange(lo, hi int) error      { return current.addRange(lo, hi) }
func sum(s []uint64) uint64          { return current.sum(s) }
func addOne(i int) error             { return current.addOne(i) }
func apply(x uint64) (uint64, error) { return current.apply(x) }

func plus(a, b uint64) uint64 { return a + b }

// A call is one of package parallel's loops.
type call struct {
	name    string
	atomics bool // it is allowed an atomic operation for each element

	// passes returns two ways to make a pass over k with one function: by the
	// call, and serially.
	passes func(k *kernel, f forms.Func) (ours func(context.Context) error, serial func() error)
	check  func(k *kernel, passes int) bool
}

var rangeCall = call{name: "Range", check: (*kernel).added,
	passes: func(k *kernel, f forms.Func) (func(context.Context) error, func() error) {
		body := forms.Funcs[func(int, int) error]{addRange, func(lo, hi int) error { return k.addRange(lo, hi) }, k.addRange}[f]
		return func(ctx context.Context) error { return parallel.Range(ctx, len(k.in), body) },
			func() error { return body(0, len(k.in)) }
	}}

var reduceCall = call{name: "Reduce",
	check: func(k *kernel, passes int) bool { return k.total == uint64(passes)*k.sum(k.in) },
	passes: func(k *kernel, f forms.Func) (func(context.Context) error, func() error) {
		leaf := forms.Funcs[func([]uint64) uint64]{sum, func(s []uint64) uint64 { return k.sum(s) }, k.sum}[f]
		ours := func(ctx context.Context) error {
			v, err := parallel.Reduce(ctx, k.in, leaf, plus)
			k.total += v
			return err
		}
		bounds := append(leafStarts(len(k.in)), len(k.in))
		return ours, func() error { k.total += reduceSerially(k.in, bounds, leaf, plus); return nil }
	}}

// leafStarts asks Reduce how it cuts n elements.
func leafStarts(n int) []int {
	starts, _ := parallel.ReduceRange(context.Background(), n, func(lo, _ int) []int { return []int{lo} }, func(a, b []int) []int { return append(a, b...) })
	return starts
}

// reduceSerially makes Reduce's tree of calls, for the leaves between the bounds.
func reduceSerially(s []uint64, bounds []int, leaf func([]uint64) uint64, combine func(a, b uint64) uint64) uint64 {
	if len(bounds) == 2 {
		return leaf(s[bounds[0]:bounds[1]])
	}
	mid := (len(bounds) - 1) / 2
	return combine(reduceSerially(s, bounds[:mid+1], leaf, combine), reduceSerially(s, bounds[mid:], leaf, combine))
}

var forCall = call{name: "For", atomics: true, check: (*kernel).added,
	passes: func(k *kernel, f forms.Func) (func(context.Context) error, func() error) {
		body := forms.Funcs[func(int) error]{addOne, func(i int) error { return k.addOne(i) }, k.addOne}[f]
		return func(ctx context.Context) error { return parallel.For(ctx, len(k.in), body) },
			func() error {
				for i := range k.in {
					if err := body(i); err != nil {
						return err
					}
				}
				return nil
			}
	}}

var mapCall = call{name: "Map", atomics: true,
	check: func(k *kernel, _ int) bool { return k.added(1) }, // each pass replaces the last
	passes: func(k *kernel, f forms.Func) (func(context.Context) error, func() error) {
		fn := forms.Funcs[func(uint64) (uint64, error)]{apply, func(x uint64) (uint64, error) { return k.apply(x) }, k.apply}[f]
		ours := func(ctx context.Context) (err error) {
			k.out, err = parallel.Map(ctx, k.in, fn)
			return err
		}
		return ours, func() (err error) {
			out := make([]uint64, len(k.in))
			for i, x := range k.in {
				if out[i], err = fn(x); err != nil {
					return err
				}
			}
			k.out = out
			return nil
		}
	}}

// added reports whether out holds each element's term, once for each pass.
func (k *kernel) added(passes int) bool {
	return slices.EqualFunc(k.in, k.out, func(x, got uint64) bool { return got == uint64(passes)*term(x, k.steps) })
}

// timePasses makes a sample of the time for one pass, out of n.
func (c call) timePasses(k *kernel, n int, pass func() error) harness.Sample {
	return harness.Per(n, func() (float64, error) {
		clear(k.out)
		k.total, current = 0, k
		defer func() { current = nil }()
		ns, err := harness.Timed(harness.Repeat(n, pass))()
		if err == nil && !c.check(k, n) {
			err = errors.New("wrong result")
		}
		return ns, err
	})
}

// lengthFor returns the number of elements that addRange does in d.
func lengthFor(d time.Duration, steps int) int {
	k := newKernel(4096, steps)
	times := make([]float64, 101)
	for i := range times {
		times[i] = harness.Stopwatch(func() { k.addRange(0, len(k.in)) })
	}
	return int(float64(len(k.in)) * float64(d) / max(harness.Quantile(times, 0.5), 1000))
}

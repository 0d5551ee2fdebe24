package loops

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/peers"
	"github.com/magpie/magpie/forkjoin"
)

const (
	atomicAdd    = "one atomic add"
	startAndWait = "a goroutine's start and wait"
	oneLeaf      = "serial Go, one call of the leaf"
)

// A length is a loop of 10^power elements, each of which takes some steps.
type length struct {
	power, steps int
	family       forms.Family
}

const costly = 100 // steps, about 100 ns

var lengths = []length{
	{1, 0, forms.All}, {2, 0, forms.All}, {3, 0, forms.All}, {4, 0, forms.All}, {5, 0, forms.All},
	{6, 0, forms.Diagonal}, {7, 0, forms.Diagonal},
	{1, costly, forms.Diagonal}, {2, costly, forms.Diagonal}, {3, costly, forms.Diagonal},
}

func (l length) name(c call) string {
	if l.steps == 0 {
		return fmt.Sprintf("%s, 1e%d cheap", c.name, l.power)
	}
	return fmt.Sprintf("%s, 1e%d costly", c.name, l.power)
}

var (
	calls    = []call{rangeCall, reduceCall, forCall, mapCall}
	repeated = []time.Duration{12 * time.Microsecond, 20 * time.Microsecond, 50 * time.Microsecond}
)

func repeatedName(d time.Duration) string { return fmt.Sprintf("repeated, %d µs", d.Microseconds()) }

func serialName(f forms.Func) string { return "serial Go, " + f.String() }

// Lengths is the suite of loops from the very short to the very long.
func Lengths() harness.Suite {
	var targets []harness.Target
	for _, c := range calls {
		for _, l := range lengths {
			targets = append(targets, l.target(c))
		}
	}
	thousand := length{3, 0, forms.All}.name(reduceCall)
	targets = append(targets, harness.AtMost(1.5, thousand+", worst form, time over one call of the leaf",
		harness.Ratio(forms.All.Worst(thousand, 2), harness.Median(thousand, oneLeaf, 1))))
	for _, d := range repeated {
		name := repeatedName(d)
		targets = append(targets, harness.AtMost(0.67, name+", worst form, time over serial Go's", forms.Diagonal.WorstOf(func(f forms.Form) harness.Figure {
			return harness.Ratio(harness.Median(name, f.Name(), 2), harness.Median(name, serialName(f.Func), 1))
		})))
	}
	return harness.Suite{
		Name:      "lengths",
		About:     "loops of 10 to 10 million elements, in every form, against the same function called serially",
		Workloads: lengthWorkloads,
		Targets:   targets,
	}
}

func (l length) target(c call) harness.Target {
	name, less := l.name(c), "0.75 of "+startAndWait
	if c.atomics {
		less += " and an atomic add an element"
	}
	return harness.AtMost(1.15, name+", worst form, time less "+less+", over serial Go's", l.family.WorstOf(func(f forms.Form) harness.Figure {
		return func(r harness.Results) float64 {
			ours := harness.Median(name, f.Name(), 2)(r) - 0.75*harness.Median(name, startAndWait, 1)(r)
			if c.atomics {
				ours -= math.Pow10(l.power) * harness.Median(name, atomicAdd, 1)(r)
			}
			return max(ours, 0) / harness.Median(name, serialName(f.Func), 1)(r)
		}
	}))
}

func lengthWorkloads(scale harness.Scale) (ws []harness.Workload) {
	for _, c := range calls {
		for _, l := range lengths {
			n := int(math.Pow10(harness.Size(scale, l.power, min(l.power, 2))))
			passes := harness.Size(scale, max(1, 1_000_000/(n*(1+l.steps)+2000)), 2) // a few milliseconds
			w := c.workload(l.name(c), l.family, passes, func() *kernel { return newKernel(n, l.steps) })
			w.About = fmt.Sprintf("time a call, for %d elements of %s", n, harness.Plural(1+l.steps, "step"))
			w.Contenders = append(w.Contenders, goroutineCost(scale))
			if c.name == reduceCall.name {
				w.Contenders = append(w.Contenders, wholeSlice(passes, func() *kernel { return newKernel(n, l.steps) }))
			}
			if c.atomics {
				w.Contenders = append(w.Contenders, atomicCost(scale))
			}
			ws = append(ws, w)
		}
	}
	for _, d := range repeated {
		const steps = 8
		passes := harness.Size(scale, 1000, 2)
		input := sync.OnceValue(func() *kernel { return newKernel(lengthFor(d, steps), steps) })
		w := rangeCall.workload(repeatedName(d), forms.Diagonal, passes, input)
		w.Contenders = append(w.Contenders, repeatedOnOpenMP(input, passes))
		w.About = fmt.Sprintf("time a Range, in %d one after another", passes)
		ws = append(ws, w)
	}
	return ws
}

func (c call) workload(name string, family forms.Family, passes int, input func() *kernel) harness.Workload {
	input = sync.OnceValue(input)
	cs := family.OnPool(func(ctx context.Context, p *forkjoin.Pool, f forms.Func) harness.Sample {
		ctx = forkjoin.WithPool(ctx, p)
		ours, _ := c.passes(input(), f)
		return c.timePasses(input(), passes, func() error { return ours(ctx) })
	})
	for f := range forms.Method + 1 {
		cs = append(cs, harness.Serial(serialName(f), func() harness.Sample {
			_, serial := c.passes(input(), f)
			return c.timePasses(input(), passes, serial)
		}))
	}
	return harness.Workload{Name: name, Workers: []int{2}, Contenders: cs}
}

func repeatedOnOpenMP(input func() *kernel, passes int) harness.Contender {
	return harness.Contender{Name: peers.OpenMP.Name, Start: func(e *harness.Env) (harness.Sample, error) {
		k := input()
		want := func() uint64 { return uint64(passes) * k.sum(k.in) }
		s, err := peers.OpenMP.Contender("repeated", len(k.in), want, k.steps, passes).Start(e)
		return harness.Per(passes, s), err
	}}
}

func atomicCost(scale harness.Scale) harness.Contender {
	n := harness.Size(scale, 100_000, 10)
	return harness.Serial(atomicAdd, func() harness.Sample {
		return harness.Per(n, harness.Timed(func() error {
			var count atomic.Int64
			for range n {
				count.Add(1)
			}
			return harness.Expect(count.Load(), int64(n))
		}))
	})
}

func goroutineCost(scale harness.Scale) harness.Contender {
	n := harness.Size(scale, 2000, 2)
	return harness.Serial(startAndWait, func() harness.Sample {
		return harness.Per(n, harness.Timed(harness.Repeat(n, jobs.FibOnGoroutine(0))))
	})
}

// wholeSlice is the sum that Reduce computes, without its tree.
func wholeSlice(passes int, input func() *kernel) harness.Contender {
	return harness.Serial(oneLeaf, func() harness.Sample {
		k := input()
		return reduceCall.timePasses(k, passes, func() error { k.total += k.sum(k.in); return nil })
	})
}

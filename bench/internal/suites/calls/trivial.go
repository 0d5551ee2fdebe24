package calls

import (
	"context"
	"fmt"
	"runtime/trace"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// These runs are on the default pool, as a library's are.

const crowd = 64

func trivialTargets() (targets []harness.Target) {
	for _, name := range []string{"trivial", "nested", "crowd"} {
		targets = append(targets, harness.AtMost(0.75, name+" Run, worst form, time over "+startAndWait,
			harness.Ratio(forms.All.Worst(name, 2), harness.Median("trivial", startAndWait, 1))))
	}
	return append(targets, harness.AtMost(1, "trivial Run, allocations besides the caller's closure",
		harness.Hundredths(functions.Worst("trivial-allocs", 2))))
}

var functions = forms.Of([]forms.Func{forms.TopLevel}, forms.Background, forms.Cancellable, forms.Request)

const answer = 7

func trivial(*forkjoin.Task) (int, error) { return answer, nil }

type constant struct{ v int }

func (c constant) run(*forkjoin.Task) (int, error) { return c.v, nil }

// runTrivial makes n runs, and the closure or the method value anew for each.
func runTrivial(ctx context.Context, f forms.Func, n, v int) error {
	for range n {
		root := trivial
		switch f {
		case forms.Closure:
			root = func(*forkjoin.Task) (int, error) { return v, nil }
		case forms.Method:
			root = constant{v}.run
		}
		if got, err := forkjoin.Run(ctx, nil, root); err != nil || got != answer {
			return fmt.Errorf("a trivial run gave %d and %v", got, err)
		}
	}
	return nil
}

// recorded is harness.Timed under a flight recorder.
func recorded(fn func() error) harness.Sample {
	return func() (float64, error) {
		recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{})
		if err := recorder.Start(); err != nil {
			return 0, err
		}
		defer recorder.Stop()
		return harness.Timed(fn)()
	}
}

func trivialRuns(scale harness.Scale) []harness.Workload {
	n := harness.Size(scale, 1000*crowd, crowd)
	workload := func(name, about string, family forms.Family, meter harness.Meter, do func([]context.Context, forms.Func) error) harness.Workload {
		return harness.Workload{Name: name, About: about, Workers: []int{2},
			Contenders: family.Contenders(func(e *harness.Env, f forms.Form) (harness.Sample, error) {
				ctxs := f.Context.ForCallers(e, crowd)
				return harness.Per(n, meter(func() error { return do(ctxs, f.Func) })), nil
			})}
	}
	alone := func(ctxs []context.Context, f forms.Func) error { return runTrivial(ctxs[0], f, n, answer) }
	timed := workload("trivial", "a Run of a function that only returns", forms.All, harness.Timed, alone)
	timed.Contenders = append(timed.Contenders, harness.Serial(startAndWait, func() harness.Sample {
		return harness.Per(n, harness.Timed(harness.Repeat(n, func() error {
			var wg sync.WaitGroup
			got := 0
			wg.Go(func() { got = answer })
			wg.Wait()
			return harness.Expect(got, answer)
		})))
	}))
	allocs := workload("trivial-allocs", "allocations a Run", functions, harness.Allocations, alone)
	allocs.Unit, allocs.MaxRounds = harness.Allocs, 3
	return []harness.Workload{
		timed, allocs,
		workload("recorded", "the same while a flight recorder is on", functions, recorded, alone),
		workload("nested", "the same from a task, with its context", forms.All, harness.Timed, func(ctxs []context.Context, f forms.Func) error {
			return forkjoin.Default().Do(ctxs[0], func(t *forkjoin.Task) error { return runTrivial(t.Context(), f, n, answer) })
		}),
		workload("crowd", fmt.Sprintf("the same from %d callers at once", crowd), forms.All, harness.Timed, func(ctxs []context.Context, f forms.Func) error {
			var g errgroup.Group
			for _, ctx := range ctxs {
				g.Go(func() error { return runTrivial(ctx, f, n/crowd, answer) })
			}
			return g.Wait()
		}),
	}
}

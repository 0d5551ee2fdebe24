package executors

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin/executor"
)

const withHook = "magpie, OnDone"

// OnDone is the suite that prices the hook.
func OnDone() harness.Suite {
	added := func(workload string, workers int) harness.Figure {
		return harness.Minus(harness.Median(workload, withHook, workers), harness.Median(workload, "magpie", workers))
	}
	return harness.Suite{
		Name:  "ondone",
		About: "what Config.OnDone adds to a task",
		Workloads: func(scale harness.Scale) []harness.Workload {
			n := harness.Size(scale, 200_000, 100)
			about := fmt.Sprintf(" a task, for %d from 1 submitter with a request's context", n)
			return []harness.Workload{
				{Name: "time", About: "time" + about, Workers: []int{1, 2}, Contenders: hooked(n, harness.Timed)},
				{Name: "allocs", About: "allocations" + about, Unit: harness.Allocs, Workers: []int{2}, Contenders: hooked(n, harness.Allocations)},
			}
		},
		Targets: []harness.Target{
			harness.AtMost(150, "OnDone on 1 worker, nanoseconds added to a task", added("time", 1)),
			harness.AtMost(150, "OnDone on 2 workers, nanoseconds added to a task", added("time", 2)),
			harness.AtMost(0, "OnDone, allocations added to a task, to two places", harness.Hundredths(added("allocs", 2))),
		},
	}
}

// hooked counts each task once: in the task, or else in the hook.
func hooked(n int, meter harness.Meter) []harness.Contender {
	contender := func(name string, task func(context.Context), onDone func(context.Context, executor.Event)) harness.Contender {
		setup := taskpool.Setup(func(workers int) executor.Config { return executor.Config{Core: workers, OnDone: onDone} })
		return harness.Contender{Name: name, Start: func(e *harness.Env) (harness.Sample, error) {
			x, err := setup.Start(e)
			ctx := forms.Request.New(e)
			submitAll := harness.Repeat(n, func() error { return x.Execute(ctx, task) })
			return harness.Per(n, meter(func() error { return tally.Await(n, submitAll) })), err
		}}
	}
	return []harness.Contender{
		contender("magpie", countOne, nil),
		contender(withHook, func(context.Context) {}, func(context.Context, executor.Event) { tally.Task() }),
	}
}

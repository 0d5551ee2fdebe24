package recursions

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

const (
	sleepers, sleeperWorkers = 640, 32
	sleeperNap               = 10 * time.Millisecond

	unguarded = "magpie, unguarded"
)

// A search of a tree takes a second, so it is measured in one form.
var utsForms = forms.Family{{Func: forms.Closure, Context: forms.Request}}

// Guarded is the suite of recursions that ask before they split.
func Guarded() harness.Suite {
	var targets []harness.Target
	for _, name := range []string{"fib", "tree", "skynet", "queens"} {
		serial := harness.Median(name, jobs.SerialGo, 1)
		targets = append(targets,
			harness.AtMost(1.15, name+" on 1 worker, worst form, time over serial Go's", harness.Ratio(forms.All.Worst(name, 1), serial)),
			harness.AtMost(0.6, name+" on 2 workers, worst form, time over serial Go's", harness.Ratio(forms.All.Worst(name, 2), serial)),
			harness.AtMost(1.1, name+" on 2 workers, worst form, time over goroutines with the best cutoff",
				harness.Ratio(forms.All.Worst(name, 2), jobs.BestCutoff(name, 2))))
	}
	for _, name := range []string{"uts-t1", "uts-t3"} {
		targets = append(targets, harness.AtMost(1, name+" on 2 workers, time over that without the guard",
			harness.Ratio(utsForms.Worst(name, 2), harness.Median(name, unguarded, 2))))
	}
	return harness.Suite{
		Name:      "guarded",
		About:     "recursions behind ShouldSplit, with no cutoff, which fork only for an idle worker",
		Workloads: guardedWorkloads,
		Targets: append(targets, harness.AtMost(1.3, "sleeping leaves on 32 workers, worst form, time over the ideal",
			harness.Ratio(forms.Diagonal.Worst("sleepers", sleeperWorkers), harness.Constant(float64(sleepers/sleeperWorkers*sleeperNap))))),
	}
}

func guardedWorkloads(scale harness.Scale) []harness.Workload {
	n, levels, queens := sizes(scale)
	leaves := harness.PublishedSize[int64](scale, 100_000_000, 10_000_000, 1000)
	t1, t3 := utsTrees(scale)
	return []harness.Workload{
		guarded("fib", fmt.Sprintf("fib(%d)", n), jobs.Fib(n)),
		guarded("tree", fmt.Sprintf("the sum of a binary tree of 2^%d−1 nodes", levels), jobs.Tree(levels)),
		guarded("skynet", fmt.Sprintf("%d leaves, fan-out 10", leaves), jobs.Skynet(leaves)),
		guarded("queens", fmt.Sprintf("every way to place %d queens", queens), jobs.Queens(queens)),
		guardedUTS(scale, "uts-t1", "geometric", t1),
		guardedUTS(scale, "uts-t3", "binomial", t3),
		sleepingLeaves(scale),
	}
}

func guarded[In any, Out comparable](name, about string, job jobs.Recursion[In, Out]) harness.Workload {
	return harness.Workload{Name: name, About: about, Contenders: slices.Concat(job.Guarded(forms.All), []harness.Contender{job.Serial()}, job.Cutoffs())}
}

func guardedUTS(scale harness.Scale, name, shape string, tree *jobs.UTSTree) harness.Workload {
	job := jobs.UTS(tree)
	plain := job.Magpie()
	plain.Name = unguarded
	w := utsWorkload(scale, name, shape, tree)
	w.Workers, w.Contenders = []int{2}, append(job.Guarded(utsForms), plain)
	return w
}

func sleepingLeaves(scale harness.Scale) harness.Workload {
	nap := harness.Size(scale, sleeperNap, 0)
	all := jobs.Leaves(sleepers, func(int) { time.Sleep(nap) })
	return harness.Workload{
		Name: "sleepers", About: fmt.Sprintf("%d leaves that each sleep %v", sleepers, nap), Workers: []int{sleeperWorkers},
		Contenders: forms.Diagonal.OnPool(func(ctx context.Context, p *forkjoin.Pool, f forms.Func) harness.Sample {
			visit := jobs.GuardedVisits()[f]
			return harness.Timed(func() error {
				return harness.RunExpecting(ctx, p, sleepers, func(t *forkjoin.Task) (int, error) { return visit(t, all), nil })
			})
		}),
	}
}

// Package recursions measures divide-and-conquer jobs.
package recursions

import (
	"fmt"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/peers"
)

func ForkJoin() harness.Suite {
	return harness.Suite{
		Name:      "forkjoin",
		About:     "recursive jobs that fork at every step, with no guard",
		Workloads: forkJoinWorkloads,
		Targets: []harness.Target{
			againstRayon("fib", 1), againstRayon("fib", 2),
			againstRayon("tree", 1), againstRayon("tree", 2),
			againstSerial("uts-t1"), againstSerial("uts-t3"),
			harness.AtMost(0.5, "fib on 1 worker, time over Rayon's (the further aim)", overRayon("fib", 1)),
		},
	}
}

func overRayon(workload string, workers int) harness.Figure {
	return harness.Ratio(harness.Median(workload, "magpie", workers), harness.Median(workload, peers.Rayon.Name, workers))
}

func againstRayon(workload string, workers int) harness.Target {
	return harness.AtMost(0.8, fmt.Sprintf("%s on %s, time over Rayon's", workload, harness.Plural(workers, "worker")),
		overRayon(workload, workers))
}

func againstSerial(workload string) harness.Target {
	return harness.AtLeast(1.7, workload+" on 2 workers, speed-up over serial Go",
		harness.Ratio(harness.Median(workload, jobs.SerialGo, 1), harness.Median(workload, "magpie", 2)))
}

// sizes gives fib's argument, the tree's levels and the number of queens.
func sizes(scale harness.Scale) (n, levels, queens int) {
	return harness.PublishedSize(scale, 39, 35, 24), harness.Size(scale, 23, 12), harness.PublishedSize(scale, 14, 13, 11)
}

func utsTrees(scale harness.Scale) (t1, t3 *jobs.UTSTree) {
	return harness.Size(scale, jobs.T1, jobs.SmallUTS(jobs.Geometric(4, 4))), harness.Size(scale, jobs.T3, jobs.SmallUTS(jobs.Binomial(50, 8, 0.12)))
}

func forkJoinWorkloads(scale harness.Scale) []harness.Workload {
	n, levels, queens := sizes(scale)
	t1, t3 := utsTrees(scale)
	return []harness.Workload{
		withPeers(scale, "fib", fmt.Sprintf("fib(%d), %d forks", n, jobs.FibForks(n)), n, jobs.Fib(n)),
		withPeers(scale, "tree", fmt.Sprintf("the sum of a binary tree of 2^%d−1 nodes", levels), levels, jobs.Tree(levels)),
		withPeers(scale, "queens", fmt.Sprintf("every way to place %d queens", queens), queens, jobs.Queens(queens)),
		utsWorkload(scale, "uts-t1", "geometric", t1),
		utsWorkload(scale, "uts-t3", "binomial", t3),
	}
}

// withPeers makes a workload of a job that the peers know by the same name.
func withPeers[In any, Out int | uint64](scale harness.Scale, name, about string, size int, job jobs.Recursion[In, Out]) harness.Workload {
	w := harness.Workload{Name: name, About: about, Contenders: job.Contenders(scale)}
	for _, p := range peers.ForkJoin {
		c := p.Contender(name, size, jobs.Given(uint64(job.Want)))
		if p == peers.OneTBB || p == peers.Taskflow {
			c.MaxRounds = 3 // seconds each, on fib
		}
		w.Contenders = append(w.Contenders, c)
	}
	return w
}

func utsWorkload(scale harness.Scale, name, shape string, tree *jobs.UTSTree) harness.Workload {
	return harness.Workload{
		Name:       name,
		About:      fmt.Sprintf("Unbalanced Tree Search, %s, %d nodes", shape, tree.Counts.Nodes),
		Contenders: jobs.UTS(tree).Contenders(scale),
	}
}

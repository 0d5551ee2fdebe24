package main

import "fmt"

func init() {
	register(suite{
		name:      "forkjoin",
		about:     "recursive jobs that fork at every step",
		workloads: forkJoinWorkloads,
		targets: []target{
			againstRayon("fib", 1), againstRayon("fib", 2),
			againstRayon("tree", 1), againstRayon("tree", 2),
			againstSerial("uts-t1"), againstSerial("uts-t3"),
			atMost(0.5, "fib on 1 worker, time over Rayon's (the further aim)", overRayon("fib", 1)),
		},
	})
}

func overRayon(workload string, workers int) figure {
	return ratio(median(workload, "magpie", workers), median(workload, rayon.name, workers))
}

func againstRayon(workload string, workers int) target {
	return atMost(0.8, fmt.Sprintf("%s on %s, time over Rayon's", workload, plural(workers, "worker")),
		overRayon(workload, workers))
}

func againstSerial(workload string) target {
	return atLeast(1.7, workload+" on 2 workers, speed-up over serial Go",
		ratio(median(workload, serialGo, 1), median(workload, "magpie", 2)))
}

func forkJoinWorkloads(small bool) []workload {
	n, levels, queens := size(small, 35, 24), size(small, 23, 12), size(small, 13, 11)
	return []workload{
		withPeers("fib", fmt.Sprintf("fib(%d), %d forks", n, fibForks(n)), n, fibJob(n)),
		withPeers("tree", fmt.Sprintf("the sum of a binary tree of 2^%d−1 nodes", levels), levels, treeJob(levels)),
		withPeers("queens", fmt.Sprintf("every way to place %d queens", queens), queens, queensJob(queens)),
		utsWorkload("uts-t1", "geometric", size(small, utsT1, utsSmall(geometric(4, 4)))),
		utsWorkload("uts-t3", "binomial", size(small, utsT3, utsSmall(binomial(50, 8, 0.12)))),
	}
}

// withPeers makes a workload of a job that the peers know by the same name.
func withPeers[In any, Out int | uint64](name, about string, size int, job recursion[In, Out]) workload {
	w := workload{name: name, about: about, contenders: job.contenders()}
	for _, p := range peers {
		c := p.contender(name, size, given(uint64(job.want)))
		if p == oneTBB {
			c.maxRounds = 3 // seconds each, on fib
		}
		w.contenders = append(w.contenders, c)
	}
	return w
}

func utsWorkload(name, shape string, tree *utsTree) workload {
	return workload{
		name:       name,
		about:      fmt.Sprintf("Unbalanced Tree Search, %s, %d nodes", shape, tree.counts.nodes),
		contenders: utsJob(tree).contenders(),
	}
}

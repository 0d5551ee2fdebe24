package main

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
)

func init() {
	register(suite{
		name:      "futures",
		about:     "Fork, Join and chains, with deadlock detection",
		workloads: futureWorkloads,
		targets: []target{
			atMost(1.05, "Split under a chain of waiting joins, time over Split alone",
				ratio(median("split", "magpie, under joins", 2), median("split", "magpie, alone", 2))),
			againstPerFork(1), againstPerFork(2),
			atMost(2, "Fork, allocations with the caller's closure, to two places", hundredths(median("fork-allocs", "magpie", 2))),
			linear("siblings"), linear("siblings-memory"), linear("then"), linear("then-memory"),
		},
	})
}

func againstPerFork(workers int) target {
	return atLeast(6, fmt.Sprintf("Fork and Join on %s, speed-up over a goroutine per fork", plural(workers, "worker")),
		ratio(median("fork-fib", perFork, workers), median("fork-fib", "magpie", workers)))
}

const whole, tenth = "magpie, whole", "magpie, a tenth"

func linear(workload string) target {
	return atMost(15, workload+", cost over that of a tenth the size",
		ratio(median(workload, whole, 2), median(workload, tenth, 2)))
}

func futureWorkloads(small bool) []workload {
	n := size(small, 30, 10)
	forkFib := func(p *forkjoin.Pool) func() error {
		return checkedRun(p, fibonacci(n), func(t *forkjoin.Task) (int, error) { return fibFork(t, n) })
	}
	goroutines := fibJob(n).goroutinePerFork()
	goroutines.maxRounds = 3

	workloads := []workload{
		splitUnderJoins(size(small, 35, 10)),
		{
			name: "fork-fib", about: fmt.Sprintf("fib(%d), with Fork and Join at every level", n),
			contenders: []contender{onPool("magpie", func(p *forkjoin.Pool) sample { return timed(forkFib(p)) }), goroutines},
		},
		{
			name: "fork-allocs", about: "allocations a fork, of which one is the caller's closure", unit: unitAllocs,
			contenders: []contender{onPool("magpie", func(p *forkjoin.Pool) sample { return per(fibForks(n), allocations(forkFib(p))) })},
		},
	}
	workloads = append(workloads, growth("siblings", "siblings, each joining the one before", size(small, 100_000, 100), siblingChain)...)
	return append(workloads, growth("then", "Then stages", size(small, 1_000_000, 100), thenChain)...)
}

func fibFork(t *forkjoin.Task, n int) (int, error) {
	if n < 2 {
		return n, nil
	}
	f := forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) { return fibFork(t, n-2) })
	a, err := fibFork(t, n-1)
	if err != nil {
		return 0, err
	}
	b, err := f.Join(t)
	return a + b, err
}

// splitUnderJoins stands in for a comparison with Split before there was a
// detector, which cannot be switched off: it gives the detector waits to track.
func splitUnderJoins(n int) workload {
	const joins = 100
	under := onPool("magpie, under joins", func(p *forkjoin.Pool) sample {
		return timed(checkedRun(p, fibonacci(n)+joins, func(t *forkjoin.Task) (int, error) {
			return siblings(t, joins, func(t *forkjoin.Task) (int, error) { return fibSplit(t, n), nil })
		}))
	})
	alone := fibJob(n).magpie()
	alone.name = "magpie, alone"
	return workload{
		name: "split", about: fmt.Sprintf("fib(%d) by Split, alone and with %d siblings waiting for it", n, joins),
		contenders: []contender{alone, under},
	}
}

// growth measures the time and the memory of a job of size n, and of n/10.
func growth(name, about string, n int, job func(p *forkjoin.Pool, n int) func() error) []workload {
	about = fmt.Sprint(n, " ", about)
	times := workload{name: name, about: about, workers: []int{2}}
	memory := workload{name: name + "-memory", about: "heap and stack for " + about, unit: unitBytes, workers: []int{2}, maxRounds: 3}
	add := func(label string, n int) {
		sized := func(p *forkjoin.Pool) func() error { return job(p, n) }
		c := onPool(label, func(p *forkjoin.Pool) sample { return timed(sized(p)) })
		times.contenders = append(times.contenders, c)
		memory.contenders = append(memory.contenders, footprint(label, sized))
	}
	add(tenth, n/10)
	add(whole, n)
	return []workload{times, memory}
}

// siblings forks first, and n tasks that each add 1 to the result of the one
// before. It joins the last. first is held back until the chain is whole, or a
// second worker would finish the links as fast as they were made.
func siblings(t *forkjoin.Task, n int, first func(*forkjoin.Task) (int, error)) (int, error) {
	linked := make(chan struct{})
	last := forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
		<-linked
		return first(t)
	})
	for range n {
		before := last
		last = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
			v, err := before.Join(t)
			return v + 1, err
		})
	}
	close(linked)
	return last.Join(t)
}

func siblingChain(p *forkjoin.Pool, n int) func() error {
	return checkedRun(p, n, func(t *forkjoin.Task) (int, error) {
		return siblings(t, n, func(*forkjoin.Task) (int, error) { return 0, nil })
	})
}

// thenChain builds the whole chain, and then resolves its head.
func thenChain(p *forkjoin.Pool, n int) func() error {
	return func() error {
		ctx := forkjoin.WithPool(context.Background(), p)
		head, last := forkjoin.NewPromise[int]()
		for range n {
			last = forkjoin.Then(ctx, last, func(_ context.Context, v int) (int, error) { return v + 1, nil })
		}
		head.Resolve(0)
		got, err := last.Get(ctx)
		if err != nil {
			return err
		}
		return expect(got, n)
	}
}

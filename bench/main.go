// Bench compares magpie with serial Go, plain goroutines, Go's pool libraries
// and runtimes in other languages, and says which of its targets it meets.
//
// Usage, from the repository's root:
//
//	go run -C bench .                      # the fork/join table
//	go run -C bench . -suite all -svg chart.svg
//	go run -C bench . -workload fib -contender 'magpie|Rayon' -rounds 15
//	go run -C bench . -contender magpie -cpuprofile cpu.prof
//	go test -C bench -run '^$' -bench 'Suite/forkjoin/fib/magpie' -count 10
//
// The -h flag lists the suites. Relative file names start from this directory.
//
// Every result is checked, and a wrong one ends the program with status 1. A
// missed target does not. The programs under internal/peers are built on first
// use, into magpie-bench in the user's cache directory; a peer that cannot be
// built is left out, with a note on how to get it. MAGPIE_BENCH_PEERS=off
// leaves them all out. docs/performance.md has the method and the other settings.
package main

import (
	"io"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/peers"
	"github.com/magpie/magpie/bench/internal/suites/blocked"
	"github.com/magpie/magpie/bench/internal/suites/calls"
	"github.com/magpie/magpie/bench/internal/suites/executors"
	"github.com/magpie/magpie/bench/internal/suites/forks"
	"github.com/magpie/magpie/bench/internal/suites/futures"
	"github.com/magpie/magpie/bench/internal/suites/graphs"
	"github.com/magpie/magpie/bench/internal/suites/growth"
	"github.com/magpie/magpie/bench/internal/suites/keyed"
	"github.com/magpie/magpie/bench/internal/suites/library"
	"github.com/magpie/magpie/bench/internal/suites/loops"
	"github.com/magpie/magpie/bench/internal/suites/mixed"
	"github.com/magpie/magpie/bench/internal/suites/neighbours"
	"github.com/magpie/magpie/bench/internal/suites/overhead"
	"github.com/magpie/magpie/bench/internal/suites/profiling"
	"github.com/magpie/magpie/bench/internal/suites/programs"
	"github.com/magpie/magpie/bench/internal/suites/recursions"
	"github.com/magpie/magpie/bench/internal/suites/release"
	"github.com/magpie/magpie/bench/internal/suites/sorts"
	"github.com/magpie/magpie/bench/internal/suites/spans"
	"github.com/magpie/magpie/bench/internal/suites/streams"
	"github.com/magpie/magpie/bench/internal/taskpool"
)

// suites lists every suite. The first is the default.
var suites = []harness.Suite{
	recursions.ForkJoin(),
	recursions.Wide(),
	recursions.Guarded(),
	recursions.Verbs(),
	forks.Suite(),
	calls.Suite(),
	futures.Suite(),
	graphs.Suite(),
	overhead.Suite(),
	loops.Suite(),
	loops.Lengths(),
	loops.Short(),
	loops.Waiting(),
	sorts.Random(),
	sorts.Shapes(),
	keyed.Suite(),
	streams.Suite(),
	blocked.Suite(),
	spans.Suite(),
	programs.Suite(),
	library.Suite(),
	executors.Suite(),
	executors.Contexts(),
	executors.OnDone(),
	mixed.Suite(),
	growth.Suite(),
	growth.Cliffs(),
	neighbours.Suite(),
	profiling.Suite(),
	release.Suite(),
}

func main() {
	harness.Main(suites, func(w io.Writer) {
		peers.PrintVersions(w)
		taskpool.PrintVersions(w)
	})
}

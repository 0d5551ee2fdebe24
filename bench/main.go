// Bench compares magpie with serial Go, plain goroutines, Go's pool libraries,
// Rayon, oneTBB and Java's ForkJoinPool, and says which of its targets it meets.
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
// missed target does not. The programs under peers are built on first use, into
// magpie-bench in the user's cache directory; a peer that cannot be built is
// left out, with a note on how to get it.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
)

type options struct {
	runner
	suites          []suite
	svg, cpuprofile string
}

func main() {
	serveChild()
	opts, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2)
	}
	printSetup(os.Stdout)
	if err := opts.report(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// parseFlags explains any error on stderr.
func parseFlags(args []string, stderr io.Writer) (*options, error) {
	o := &options{runner: runner{rounds: 5, workers: defaultWorkers()}}
	o.suites, _ = findSuites("forkjoin")
	list := ""
	for _, s := range suites {
		list += fmt.Sprintf("\n  %-10s %s", s.name, s.about)
	}

	f := flag.NewFlagSet("bench", flag.ContinueOnError)
	f.SetOutput(stderr)
	f.Func("suite", "comma-separated `names` of suites, or all (default forkjoin)"+list, parseInto(&o.suites, findSuites))
	f.Func("workload", "run only the workloads that match `regexp`", parseInto(&o.workload, regexp.Compile))
	f.Func("contender", "run only the contenders that match `regexp`", parseInto(&o.contender, regexp.Compile))
	f.Func("rounds", "take `n` samples of each contender (default 5)", parseInto(&o.rounds, parseCount))
	f.Func("workers", "comma-separated worker `counts`, for workloads that fix none (default 1, 2, 4 and so on to GOMAXPROCS)", parseInto(&o.workers, parseCounts))
	f.BoolVar(&o.small, "small", false, "use tiny inputs, whose figures mean nothing, to try the benchmarks out")
	f.StringVar(&o.svg, "svg", "", "write a chart to `file`")
	f.StringVar(&o.cpuprofile, "cpuprofile", "", "write a CPU profile of this process to `file`")
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	if f.NArg() > 0 {
		err := fmt.Errorf("unexpected argument %q; choose suites with -suite", f.Arg(0))
		fmt.Fprintln(stderr, err)
		return nil, err
	}
	return o, nil
}

func parseInto[T any](dst *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*dst, err = parse(s)
		return err
	}
}

func findSuites(names string) ([]suite, error) {
	if names == "all" {
		return suites, nil
	}
	var found []suite
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no suite is called %q", name)
		}
		found = append(found, suites[i])
	}
	return found, nil
}

func parseCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number, 1 or more")
	}
	return n, nil
}

func parseCounts(list string) ([]int, error) {
	var counts []int
	for s := range strings.SplitSeq(list, ",") {
		n, err := parseCount(s)
		if err != nil {
			return nil, err
		}
		counts = append(counts, n)
	}
	slices.Sort(counts)
	return slices.Compact(counts), nil
}

// report runs the suites, prints their tables and targets, and writes the files
// that were asked for.
func (o *options) report(out io.Writer) (err error) {
	if o.cpuprofile != "" {
		f, createErr := os.Create(o.cpuprofile)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, f.Close()) }()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	fmt.Fprintf(out, "\nMedians of %s, interleaved, ± half the interquartile range; less is better.\n", plural(o.rounds, "round"))
	fmt.Fprintln(out, "What is slow to measure gets fewer rounds, shown as (n=...), or only the most workers.")
	var all results
	for _, s := range o.suites {
		fmt.Fprintf(out, "\n== %s: %s\n", s.name, s.about)
		t := table{out: out, rounds: o.rounds}
		rs, err := o.run(s, t.add)
		if err != nil {
			return err
		}
		if len(rs) == 0 {
			continue
		}
		all = append(all, rs...)
		fmt.Fprintln(out)
		for _, target := range s.targets {
			fmt.Fprintln(out, target.judge(rs))
		}
	}
	if len(all) == 0 {
		return errors.New("nothing matches -workload and -contender in these suites")
	}

	if o.svg == "" {
		return nil
	}
	var svg bytes.Buffer
	if err := writeChart(&svg, machine(), all); err != nil {
		return err
	}
	return os.WriteFile(o.svg, svg.Bytes(), 0o666)
}

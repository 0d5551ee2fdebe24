package harness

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
	"time"
)

type options struct {
	runner
	suites          []Suite
	svg, cpuprofile string
}

// Main runs those of the suites that the command line asks for; by default, the
// first. It calls versions to name the peers.
func Main(suites []Suite, versions func(io.Writer)) {
	ServeChild(suites)
	opts, err := parseFlags(suites, os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2)
	}
	fmt.Println(machine())
	versions(os.Stdout)
	if err := opts.report(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// parseFlags explains any error on stderr.
func parseFlags(suites []Suite, args []string, stderr io.Writer) (*options, error) {
	o := &options{runner: runner{rounds: 5, workers: defaultWorkers()}, suites: suites[:1]}
	list := ""
	for _, s := range suites {
		list += fmt.Sprintf("\n  %-10s %s", s.Name, s.About)
	}

	f := flag.NewFlagSet("bench", flag.ContinueOnError)
	f.SetOutput(stderr)
	f.Func("suite", "comma-separated `names` of suites, or all (default "+suites[0].Name+")"+list,
		parseInto(&o.suites, func(names string) ([]Suite, error) { return findSuites(suites, names) }))
	f.Func("workload", "run only the workloads that match `regexp`", parseInto(&o.workload, regexp.Compile))
	f.Func("contender", "run only the contenders that match `regexp`", parseInto(&o.contender, regexp.Compile))
	f.Func("rounds", "take `n` samples of each contender (default 5)", parseInto(&o.rounds, parseCount))
	f.Func("workers", "comma-separated worker `counts`, for workloads that fix none (default 1, 2, 4 and so on to GOMAXPROCS)", parseInto(&o.workers, parseCounts))
	small := f.Bool("small", false, "use tiny inputs, whose figures mean nothing, to try the benchmarks out")
	published := f.Bool("published", false, "use the sizes of published comparisons: fib(39), 14 queens, skynet with 100 million leaves, 2048×2048 matrices")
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
	switch {
	case *small:
		o.scale = Small
	case *published:
		o.scale = Published
	}
	return o, nil
}

func parseInto[T any](dst *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*dst, err = parse(s)
		return err
	}
}

func findSuites(suites []Suite, names string) ([]Suite, error) {
	if names == "all" {
		return suites, nil
	}
	var found []Suite
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(suites, func(s Suite) bool { return s.Name == name })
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

	fmt.Fprintf(out, "\nMedians of %s, interleaved, ± half the interquartile range; less is better.\n", Plural(o.rounds, "round"))
	fmt.Fprintln(out, "What is slow to measure gets fewer rounds, shown as (n=...), or only the most workers.")
	var all Results
	for _, s := range o.suites {
		fmt.Fprintf(out, "\n== %s: %s\n", s.Name, s.About)
		t := table{out: out, rounds: o.rounds}
		start := time.Now()
		rs, err := o.run(s, t.add)
		if err != nil {
			return err
		}
		if len(rs) == 0 {
			continue
		}
		all = append(all, rs...)
		fmt.Fprintln(out)
		for _, target := range s.Targets {
			// A run of some workloads is not asked about the rest.
			if o.workload == nil || target.measured(rs) {
				fmt.Fprintln(out, target.judge(rs))
			}
		}
		fmt.Fprintf(out, "(%s took %v)\n", s.Name, time.Since(start).Round(time.Second))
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

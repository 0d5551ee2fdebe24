package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A suite is a table of workloads and the targets judged from it.
//
// A suite registers itself from its own file, and thereby gets its rows, its
// panels in the chart, its "go test -bench" forms and a test at small sizes:
//
//	func init() {
//		register(suite{
//			name:  "sums",
//			about: "adding up slices",
//			workloads: func(small bool) []workload {
//				n := size(small, 1_000_000, 100)
//				return []workload{{
//					name:    "sum",
//					about:   fmt.Sprintf("%d ints", n),
//					workers: []int{2},
//					contenders: []contender{
//						{name: "magpie", start: func(e *env) (sample, error) {
//							p, err := e.pool()
//							return timed(func() error { return expect(sumOn(p, n), want) }), err
//						}},
//						{name: "serial Go", serial: true, start: ...},
//					},
//				}}
//			},
//			targets: []target{
//				atLeast(1.7, "sum on 2 workers, speed-up over serial Go",
//					ratio(median("sum", "serial Go", 1), median("sum", "magpie", 2))),
//			},
//		})
//	}
type suite struct {
	name, about string

	// workloads must be cheap: inputs are made in a contender's start, and
	// shared through sync.OnceValue. With small set, it gives the same names
	// at sizes that take milliseconds.
	workloads func(small bool) []workload
	targets   []target
}

// A workload is one job, done by several contenders.
type workload struct {
	name       string // unique in its suite, and free of sizes and slashes
	about      string
	unit       unit  // what the samples count; less is always better
	workers    []int // nil means 1 to GOMAXPROCS, or the -workers flag
	maxRounds  int   // if positive, a limit on the rounds of every contender
	contenders []contender
}

// A contender is one way to do a workload.
type contender struct {
	name      string // starts with "magpie" if it is ours
	serial    bool   // measured once, as 1 worker, whatever the worker counts
	widest    bool   // measured at the highest worker count only
	maxRounds int    // if positive, a limit on its rounds

	// An isolated contender takes each sample in a new process, with no
	// warm-up. That suits one that measures the whole process, or that
	// would leave millions of dead goroutines for the collector to scan.
	isolated bool

	// start prepares for e.workers workers. It is not timed.
	start func(e *env) (sample, error)
}

// A sample does the work once, checks the result and returns the figure, in
// the workload's unit. One that must keep its preparation or its check off the
// clock calls stopwatch itself.
type sample func() (float64, error)

// An env is what a contender has between its start and its last sample.
type env struct {
	workers  int
	cleanups []func() error
}

// cleanup arranges for fn to be called after the last sample.
func (e *env) cleanup(fn func() error) { e.cleanups = append(e.cleanups, fn) }

// limited confines s to as many CPUs as there are workers. It is for
// contenders made of plain goroutines, which have no other such limit.
func (e *env) limited(s sample) sample {
	return func() (float64, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(e.workers))
		return s()
	}
}

// suites is in order of name.
var suites []suite

func register(s suite) {
	suites = append(suites, s)
	slices.SortFunc(suites, func(a, b suite) int { return cmp.Compare(a.name, b.name) })
}

// size chooses between a workload's real size and the one for tests.
func size[T any](small bool, full, reduced T) T {
	if small {
		return reduced
	}
	return full
}

// stopwatch returns the nanoseconds that fn takes.
func stopwatch(fn func()) float64 {
	start := time.Now()
	fn()
	return float64(time.Since(start))
}

// timed makes a sample of the nanoseconds that fn takes.
func timed(fn func() error) sample {
	return func() (ns float64, err error) {
		ns = stopwatch(func() { err = fn() })
		return ns, err
	}
}

// per divides the figure of s among n operations.
func per(n int, s sample) sample {
	return func() (float64, error) {
		v, err := s()
		return v / float64(n), err
	}
}

// expect checks a result.
func expect[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("wrong result: got %+v, want %+v", got, want)
	}
	return nil
}

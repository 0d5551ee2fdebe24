// Package harness measures suites of benchmarks in interleaved rounds, prints
// their tables and judges their targets. It knows no suite and no peer.
package harness

import (
	"errors"
	"runtime"
)

// A Suite is a table of workloads and the targets judged from it. Once it is in
// package main's list, it has its rows, its panels in the chart, its
// "go test -bench" forms and a test at small sizes.
type Suite struct {
	Name, About string

	// Workloads must be cheap: inputs are made in a contender's Start, and
	// shared through sync.OnceValue. It gives the same names at every scale.
	Workloads func(Scale) []Workload
	Targets   []Target
}

// A Workload is one job, done by several contenders.
type Workload struct {
	Name       string // unique in its suite, and free of sizes and slashes
	About      string
	Unit       Unit  // what the samples count; less is always better
	Workers    []int // nil means 1 to GOMAXPROCS, or the -workers flag
	MaxRounds  int   // if positive, a limit on the rounds of every contender
	Contenders []Contender
}

// Isolate makes every contender Isolated, and limits the rounds.
func (w Workload) Isolate(maxRounds int) Workload {
	w.MaxRounds = maxRounds
	for i := range w.Contenders {
		w.Contenders[i].Isolated = true
	}
	return w
}

// A Contender is one way to do a workload.
type Contender struct {
	Name      string // starts with "magpie" if it is ours
	Serial    bool   // measured once, as 1 worker, whatever the worker counts
	Widest    bool   // measured at the highest worker count only
	MaxRounds int    // if positive, a limit on its rounds

	// An Isolated contender takes each sample in a new process, with no
	// warm-up. That suits one that measures the whole process, or that
	// would leave millions of dead goroutines for the collector to scan.
	Isolated bool

	// Start prepares for e.Workers workers. It is not timed.
	Start func(e *Env) (Sample, error)
}

// ErrMissing, from Start, leaves out a contender that this machine cannot run.
var ErrMissing = errors.New("left out")

// Serial is a contender that needs nothing from its environment.
func Serial(name string, prepare func() Sample) Contender {
	return Contender{Name: name, Serial: true, Start: func(*Env) (Sample, error) { return prepare(), nil }}
}

// Goroutines is a contender made of plain goroutines, on as many CPUs as there
// are workers.
func Goroutines(name string, prepare func() Sample) Contender {
	return Contender{Name: name, Start: func(e *Env) (Sample, error) { return e.Limited(prepare()), nil }}
}

// A Sample does the work once, checks the result and returns the figure, in
// the workload's unit. One that must keep its preparation or its check off the
// clock calls Stopwatch itself.
type Sample func() (float64, error)

// An Env is what a contender has between its start and its last sample.
type Env struct {
	Workers  int
	cleanups []func() error
}

// Cleanup arranges for fn to be called after the last sample.
func (e *Env) Cleanup(fn func() error) { e.cleanups = append(e.cleanups, fn) }

// Limited confines s to as many CPUs as there are workers. It is for
// contenders made of plain goroutines, which have no other such limit.
func (e *Env) Limited(s Sample) Sample {
	return func() (float64, error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(e.Workers))
		return s()
	}
}

// A Scale selects the size of every input.
type Scale int

const (
	Usual     Scale = iota
	Small           // takes milliseconds, and its figures mean nothing
	Published       // as in published comparisons of runtimes, where they have the job
)

// Size chooses between a workload's real size and the one for tests.
func Size[T any](scale Scale, usual, small T) T { return PublishedSize(scale, usual, usual, small) }

// PublishedSize is Size for a job that published comparisons run too.
func PublishedSize[T any](scale Scale, published, usual, small T) T {
	return [...]T{Usual: usual, Small: small, Published: published}[scale]
}

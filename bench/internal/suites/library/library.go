// Package library measures magpie inside code that is written as numeric libraries are:
// it takes no context, returns no error, and cannot know how large a call will be or
// how many goroutines are calling.
package library

import (
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

const (
	ours  = "magpie"
	tuned = "tuned goroutines"
	cpu   = ", CPU"
)

// Suite has a pair of workloads, for wall and CPU time, for each routine, size and
// number of callers.
func Suite() harness.Suite {
	s := harness.Suite{
		Name:  "library",
		About: "an FFT, a blur and a matrix product with no context, from a microsecond up",
		Workloads: func(scale harness.Scale) (all []harness.Workload) {
			for _, u := range uses() {
				all = append(all, u.workloads(scale)...)
			}
			return all
		},
	}
	for _, u := range uses() {
		s.Targets = append(s.Targets,
			harness.AtMost(1.05, u.name()+", time over the better of serial Go and "+tuned, overTheBetter(u.name(), u.name())),
			harness.AtMost(1.25, u.name()+", CPU time over that one's", overTheBetter(u.name(), u.name()+cpu)))
	}
	return s
}

// overTheBetter is magpie's figure in a workload, over that of the peer that is the
// quicker in wall.
func overTheBetter(wall, workload string) harness.Figure {
	return func(r harness.Results) float64 {
		procs := runtime.GOMAXPROCS(0)
		serial, parallel := harness.Median(wall, jobs.SerialGo, 1)(r), harness.Median(wall, tuned, procs)(r)
		peer := harness.Median(workload, tuned, procs)
		if math.IsNaN(serial + parallel) {
			return math.NaN()
		} else if serial <= parallel {
			peer = harness.Median(workload, jobs.SerialGo, 1)
		}
		return harness.Ratio(harness.Median(workload, ours, procs), peer)(r)
	}
}

// A problem is an input with room for its output, and three ways to compute that.
type problem interface {
	serial()
	goroutines()
	magpie()

	// take returns a digest of the output, and clears it.
	take() uint64
}

// A routine is a function of the library.
type routine struct {
	name  string
	about string // with a verb for the size
	make  func(size int) problem
	sizes [len(grades)]int
}

// The grades of size are about ten times apart, from a microsecond of serial time.
var grades = [...]string{"tiny", "small", "medium", "large", "huge"}

// A use is a routine at one grade, called back to back by some goroutines.
type use struct {
	routine
	grade   int
	crowded bool // there are more callers than processors, and not one
}

func uses() (all []use) {
	for _, r := range []routine{fftRoutine, blurRoutine, productRoutine} {
		for grade := range grades {
			all = append(all, use{r, grade, false})
		}
		for grade := range len(grades) - 1 {
			all = append(all, use{r, grade, true})
		}
	}
	for grade := 1; grade < len(grades); grade++ {
		all = append(all, use{nestedRoutine, grade, false})
	}
	return all
}

func (u use) name() string {
	if u.crowded {
		return u.routine.name + " " + grades[u.grade] + ", many callers"
	}
	return u.routine.name + " " + grades[u.grade]
}

// A sample takes roughly this many microseconds of serial time. The system counts the
// CPU time of a running thread only every few milliseconds.
const wallSample, cpuSample = 8_000, 24_000

func (u use) workloads(scale harness.Scale) []harness.Workload {
	procs, callers := runtime.GOMAXPROCS(0), 1
	size := harness.Size(scale, u.sizes[u.grade], u.sizes[min(u.grade, 2)])
	about := fmt.Sprintf(u.about, size)
	if u.crowded {
		callers = 4 * procs
		about += fmt.Sprintf(", from %d goroutines", callers)
	}
	agree := jobs.Agreeing[uint64]()
	workload := func(name, about string, meter harness.Meter, micros int) harness.Workload {
		each := harness.Size(scale, max(micros/int(math.Pow10(u.grade))/min(callers, 4), 1), 1)
		problems := sync.OnceValue(func() (all []problem) {
			for range callers {
				all = append(all, u.make(size))
			}
			return all
		})
		contender := func(name string, call func(problem)) harness.Contender {
			return harness.Contender{Name: name, Serial: name == jobs.SerialGo, Start: func(*harness.Env) (harness.Sample, error) {
				return harness.Per(callers*each, sample(problems(), each, call, meter, agree)), nil
			}}
		}
		return harness.Workload{Name: name, About: about, Workers: []int{procs}, Contenders: []harness.Contender{
			contender(ours, problem.magpie), contender(jobs.SerialGo, problem.serial), contender(tuned, problem.goroutines),
		}}
	}
	return []harness.Workload{
		workload(u.name(), "time "+about, harness.Timed, wallSample),
		workload(u.name()+cpu, "CPU time "+about, harness.CPUTime, cpuSample),
	}
}

// sample has a goroutine for each problem solve it so many times.
func sample(problems []problem, times int, call func(problem), meter harness.Meter, agree func(uint64) error) harness.Sample {
	measure := meter(harness.Infallible(func() {
		together(len(problems), func(i int) {
			for range times {
				call(problems[i])
			}
		})
	}))
	return func() (float64, error) {
		v, err := measure()
		for _, p := range problems {
			if err == nil {
				err = agree(p.take())
			}
		}
		return v, err
	}
}

// together calls fn for each i below n at once, and for 0 on the caller.
func together(n int, fn func(i int)) {
	var wg sync.WaitGroup
	for i := 1; i < n; i++ {
		wg.Go(func() { fn(i) })
	}
	fn(0)
	wg.Wait()
}

// inShares gives each processor an equal part of the indexes below n.
func inShares(n int, body func(lo, hi int)) {
	shares := min(n, runtime.GOMAXPROCS(0))
	together(shares, func(i int) { body(i*n/shares, (i+1)*n/shares) })
}

// must passes on the only error that a body which cannot fail can have: its panic.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func mix(digest, word uint64) uint64 { return (digest ^ word) * 0x100000001b3 }

// Package spans measures how many cores each function of package parallel could
// use, with profile.Measure on one worker.
package spans

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
)

const (
	length = 10_000_000

	// The parallelism to reach. Go zeroes a new slice on one goroutine, which
	// limits a cheap call that returns one.
	usual  = 30
	zeroed = 20

	// A call with less than cheapWork for each element may have a span of shortSpan.
	cheapWork = 2 * time.Nanosecond
	shortSpan = time.Millisecond

	workName, spanName = "magpie work", "magpie span"
)

// A trial is one call. Only run is measured.
type trial struct {
	run   func(context.Context) error
	check func() error
}

// A row is a function on one kind of input.
type row struct {
	name        string
	parallelism float64
	prepare     func() trial
}

func rows(n int) []row {
	all := loopRows(n)
	for _, sh := range shapes {
		all = slices.Concat(all, dataRows(sh.integers(n)), dataRows(sh.strings(n)))
	}
	return all
}

// measure returns the report with the least span of a few, since noise only
// lengthens a span. The first counts only if the call is too slow to repeat: its memory
// is fresh from the system, which hides the zeroing and adds page faults to the work.
func (r row) measure(p *forkjoin.Pool, tries int) (best *profile.Report, err error) {
	const budget = time.Second
	// The collector would stop the one worker, and that would count as span.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var spent time.Duration
	for i := 0; i < tries && spent < budget; i++ {
		if i > 0 {
			runtime.GC()
		}
		t := r.prepare()
		report, err := profile.Measure(context.Background(), p, func(task *forkjoin.Task) error { return t.run(task.Context()) })
		if err == nil && i == 0 {
			err = t.check()
		}
		if err != nil {
			return nil, err
		}
		if spent += report.Work; i <= 1 || report.Span < best.Span {
			best = report
		}
	}
	return best, nil
}

// workload gives the work and the span of one measurement, which the harness's
// warm-up makes.
func (r row) workload(n, tries int) harness.Workload {
	var report *profile.Report
	figure := func(name string, of func() time.Duration) harness.Contender {
		return harness.OnPool(name, func(p *forkjoin.Pool) harness.Sample {
			return func() (_ float64, err error) {
				if report == nil {
					if report, err = r.measure(p, tries); err != nil {
						return 0, err
					}
				}
				return float64(of()), nil
			}
		})
	}
	return harness.Workload{Name: r.name, About: fmt.Sprintf("%d elements", n), Workers: []int{1}, MaxRounds: 1, Contenders: []harness.Contender{
		figure(workName, func() time.Duration { return report.Work }),
		figure(spanName, func() time.Duration { return report.Span }),
	}}
}

func (r row) target() harness.Target {
	work, span := harness.Median(r.name, workName, 1), harness.Median(r.name, spanName, 1)
	what := fmt.Sprintf("%s: span, relative to 1/%v of the work, or to %v if that is cheap", r.name, r.parallelism, shortSpan)
	return harness.AtMost(1, what, harness.Ratio(span, func(rs harness.Results) float64 {
		allowed := work(rs) / r.parallelism
		if work(rs) < float64(length*cheapWork) {
			return max(allowed, float64(shortSpan))
		}
		return allowed
	}))
}

// Suite has a workload for each function, named as in "SortBy, strings, sentinel"
// if the values of the input matter to it.
func Suite() harness.Suite {
	s := harness.Suite{
		Name:  "span",
		About: "the work and the span of every function of package parallel, whose ratio is the most cores that it can use",
		Workloads: func(scale harness.Scale) (ws []harness.Workload) {
			n := harness.Size(scale, length, 500)
			for _, r := range rows(n) {
				ws = append(ws, r.workload(n, harness.Size(scale, 4, 1)))
			}
			return ws
		},
	}
	for _, r := range rows(length) {
		s.Targets = append(s.Targets, r.target())
	}
	return s
}

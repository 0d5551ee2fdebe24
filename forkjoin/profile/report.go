package profile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/span"
)

// A Report is the result of [Measure]. It prints as a short summary.
type Report struct {
	// Work is the time of all the tasks together: how long one core would take.
	// Span is the longest chain of task time in which each part had to wait for
	// the last: how long unlimited cores would take. Neither includes the cost
	// of scheduling or of measuring.
	Work, Span time.Duration

	// Elapsed is the run's wall time, with the cost of scheduling and of measuring.
	// Work / Elapsed is the speed-up that the run got.
	Elapsed time.Duration

	// Forks counts one for each split, fork, detached run and stage. Steals
	// counts the branches and forks that were taken from another worker's deque.
	Forks, Steals int64

	start   time.Time
	workers int
	bias    time.Duration
	tasks   int64
	paths   []span.Total
}

// Parallelism returns Work / Span, the greatest speed-up that any number of
// cores could give. It is 1 if the run took no measurable time.
func (r *Report) Parallelism() float64 {
	if r.Span <= 0 {
		return 1
	}
	return float64(r.Work) / float64(r.Span)
}

// speedup returns bounds on the speed-up. No schedule beats Work/cores or Span,
// and one that never idles a core needlessly takes at most
// (Work-Span)/cores + Span (Brent, 1974).
func (r *Report) speedup(cores float64) (least, most float64) {
	p := r.Parallelism()
	return p / ((p-1)/cores + 1), min(p, cores)
}

// Tasks are too fine to time if their mean is under finestTask, or under
// finestBiases times the correction. The correction is good only to a fraction
// of itself, and a task's own cache misses change when it is measured.
const (
	finestTask   = time.Microsecond
	finestBiases = 10
)

// topFunctions is how many functions a report lists.
const topFunctions = 5

// A run has fallen short if it got under this share of the speed-up that any schedule
// gives if it is free, and never idles a worker needlessly.
const shortShare = 0.75

// String returns the totals, the speed-up that the run got beside the most that its
// workers allowed, bounds on the speed-up at several numbers of cores, and the functions
// that hold most of the span. It warns if the run fell far short, or if the tasks were
// too fine to time.
func (r *Report) String() string {
	if r == nil {
		return "<nil>"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "work %v, span %v, parallelism %.1f\n", rounded(r.Work), rounded(r.Span), r.Parallelism())
	fmt.Fprintf(&b, "forks %d, steals %d\n", r.Forks, r.Steals)
	short := false
	if r.Elapsed > 0 {
		got := float64(r.Work) / float64(r.Elapsed)
		fmt.Fprintf(&b, "elapsed %v, speed-up %.1f", rounded(r.Elapsed), got)
		if r.workers > 0 {
			least, most := r.speedup(float64(r.workers))
			fmt.Fprintf(&b, " of the %.1f that %s allowed", most, workers(r.workers))
			short = r.Work > 0 && got < shortShare*least
		}
		b.WriteByte('\n')
	}

	b.WriteString("\n  cores  speed-up")
	for _, cores := range []float64{2, 8, 32, 128} {
		least, most := r.speedup(cores)
		fmt.Fprintf(&b, "\n%7.0f  %.1f to %.1f", cores, least, most)
	}

	if top := r.top(); len(top) > 0 {
		b.WriteString("\n\n   span    work  function")
		for _, f := range top {
			fmt.Fprintf(&b, "\n%6.1f%% %6.1f%%  %s", percent(f.Span, r.Span), percent(f.Work, r.Work), f.Name)
			if f.File != "" {
				fmt.Fprintf(&b, " (%s:%d)", path.Base(f.File), f.Line)
			}
		}
	}

	if short {
		b.WriteString("\n\nwarning: the run got far less speed-up than its shape allows; the time went to" +
			"\nscheduling and measuring, to waits that are not followed, or to other work on the pool")
	}
	if r.tasks > 1 {
		if mean := r.Work / time.Duration(r.tasks); mean < max(finestTask, finestBiases*r.bias) {
			fmt.Fprintf(&b, "\n\nwarning: tasks of %v on average are too fine to time, so these figures are rough;"+
				"\nmeasure with a larger serial cutoff", rounded(mean))
		}
	}
	return b.String()
}

func workers(n int) string {
	if n == 1 {
		return "1 worker"
	}
	return strconv.Itoa(n) + " workers"
}

// top returns the functions and names with the most span, over all their paths.
func (r *Report) top() []span.Total {
	var sums []span.Total
	index := make(map[span.Frame]int)
	for _, p := range r.paths {
		f := p.Frame
		if f.Named {
			f.Name = strconv.Quote(f.Name) + " in " + shortName(r.paths[p.Parent].Name)
		} else {
			f.Name = shortName(f.Name)
		}
		i, ok := index[f]
		if !ok {
			i, index[f] = len(sums), len(sums)
			sums = append(sums, span.Total{Frame: f})
		}
		sums[i].Work += p.Work
		sums[i].Span += p.Span
	}
	sums = slices.DeleteFunc(sums, func(f span.Total) bool { return f.Span == 0 || percent(f.Span, r.Span) < 0.05 })
	slices.SortStableFunc(sums, func(a, b span.Total) int { return cmp.Compare(b.Span, a.Span) })
	return sums[:min(len(sums), topFunctions)]
}

// shortName drops the directories from a function's package path.
func shortName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

func percent(part, whole time.Duration) float64 { return 100 * float64(part) / float64(whole) }

// rounded returns d to three significant digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

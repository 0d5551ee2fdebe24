package recursions

import (
	"context"
	"fmt"
	"time"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// verbs are the ways to divide a node among its children, each of which visit counts the
// leaves of.
var verbs = []struct {
	name   string
	divide divider
}{{"Split", bySplit}, {"Both", byBoth}, {"Do", byDo}, {"Fork", byFork}, {"Go", byGo}}

type (
	visitor = func(t *forkjoin.Task, height int) int
	divider = func(t *forkjoin.Task, visit visitor, height, children int) int
)

func bySplit(t *forkjoin.Task, visit visitor, height, children int) int {
	if children == 1 {
		return visit(t, height)
	}
	a, b := forkjoin.Split(t, func(t *forkjoin.Task, n int) int { return bySplit(t, visit, height, n) }, children/2, children-children/2)
	return a + b
}

func byBoth(t *forkjoin.Task, visit visitor, height, children int) int {
	if children == 1 {
		return visit(t, height)
	}
	a, b := forkjoin.Both(t,
		func(t *forkjoin.Task) int { return byBoth(t, visit, height, children/2) },
		func(t *forkjoin.Task) int { return byBoth(t, visit, height, children-children/2) })
	return a + b
}

func byDo(t *forkjoin.Task, visit visitor, height, children int) int {
	counts, branches := make([]int, children), make([]func(*forkjoin.Task), children)
	for i := range branches {
		branches[i] = func(t *forkjoin.Task) { counts[i] = visit(t, height) }
	}
	forkjoin.Do(t, branches...)
	return total(counts)
}

func byFork(t *forkjoin.Task, visit visitor, height, children int) int {
	forks := make([]*forkjoin.Future[int], children-1)
	for i := range forks {
		forks[i] = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) { return visit(t, height), nil })
	}
	sum := visit(t, height)
	for _, f := range forks {
		n, _ := f.Join(t) // an error would show in the count
		sum += n
	}
	return sum
}

func byGo(t *forkjoin.Task, visit visitor, height, children int) int {
	counts := make([]int, children)
	for i := range counts {
		t.Go(func(t *forkjoin.Task) error { counts[i] = visit(t, height); return nil })
	}
	t.Wait()
	return total(counts)
}

func total(counts []int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

// A fan is a tree whose root has top children, and every other node as many as children.
type fan struct {
	top, children, height int
	divide                divider
	nap                   time.Duration // of a leaf
}

func (f *fan) width(height int) int {
	if height == f.height {
		return f.top
	}
	return f.children
}

func (f *fan) leaves() int {
	n := 1
	for h := f.height; h > 0; h-- {
		n *= f.width(h)
	}
	return n
}

func (f *fan) visit(t *forkjoin.Task, height int) (sum int) {
	if height == 0 {
		if f.nap > 0 {
			time.Sleep(f.nap)
		}
		return 1
	}
	if t.ShouldSplit() {
		return f.divide(t, f.visit, height-1, f.width(height))
	}
	for range f.width(height) {
		sum += f.visit(t, height-1)
	}
	return sum
}

// closure is visit, written as one.
func (f *fan) closure() (visit visitor) {
	visit = func(t *forkjoin.Task, height int) (sum int) {
		if height == 0 {
			if f.nap > 0 {
				time.Sleep(f.nap)
			}
			return 1
		}
		if t.ShouldSplit() {
			return f.divide(t, visit, height-1, f.width(height))
		}
		for range f.width(height) {
			sum += visit(t, height-1)
		}
		return sum
	}
	return visit
}

var verbForms = []forms.Func{forms.Closure, forms.Method}

func verbName(verb string, f forms.Func) string { return fmt.Sprintf("magpie, %s, %v", verb, f) }

// contenders enters every verb in the given forms.
func (f fan) contenders(funcs ...forms.Func) (cs []harness.Contender) {
	for _, verb := range verbs {
		for _, form := range funcs {
			f := f
			f.divide = verb.divide
			visit := f.visit
			if form == forms.Closure {
				visit = f.closure()
			}
			cs = append(cs, harness.OnPool(verbName(verb.name, form), func(p *forkjoin.Pool) harness.Sample {
				return harness.Timed(func() error {
					return harness.RunExpecting(context.Background(), p, f.leaves(), func(t *forkjoin.Task) (int, error) { return visit(t, f.height), nil })
				})
			}))
		}
	}
	return cs
}

// The heights give each tree two to five million leaves.
var fans = []fan{{top: 2, children: 2, height: 21}, {top: 3, children: 3, height: 14}, {top: 8, children: 8, height: 7}}

func (f fan) name() string { return fmt.Sprint("fan-", f.children) }

// Verbs is the suite of the calls that ShouldSplit can guard.
func Verbs() harness.Suite {
	var targets []harness.Target
	ideal := harness.Constant(float64(sleepers / sleeperWorkers * sleeperNap))
	for _, verb := range verbs[1:] {
		for _, workers := range []int{1, 2} {
			var ratios []harness.Figure
			for _, f := range fans {
				for _, form := range verbForms {
					ratios = append(ratios, harness.Ratio(
						harness.Median(f.name(), verbName(verb.name, form), workers), harness.Median(f.name(), verbName("Split", form), workers)))
				}
			}
			targets = append(targets, harness.AtMost(1.15,
				fmt.Sprintf("%s on %s, worst form and fan, time over Split's", verb.name, harness.Plural(workers, "worker")), harness.Greatest(ratios...)))
		}
		targets = append(targets, harness.AtMost(1.3, verb.name+", sleeping leaves on 32 workers, time over the ideal",
			harness.Ratio(harness.Median("sleepers", verbName(verb.name, forms.Method), sleeperWorkers), ideal)))
	}
	return harness.Suite{
		Name: "verbs", About: "Both, Do, Fork and Go behind ShouldSplit, beside Split", Targets: targets,
		Workloads: func(scale harness.Scale) (ws []harness.Workload) {
			for _, f := range fans {
				f.height = harness.Size(scale, f.height, 3)
				ws = append(ws, harness.Workload{
					Name: f.name(), About: fmt.Sprintf("%d empty leaves, and %d children a node", f.leaves(), f.children),
					Workers: []int{1, 2}, Contenders: f.contenders(verbForms...),
				})
			}
			f := fan{top: 5, children: 2, height: 8, nap: harness.Size(scale, sleeperNap, 0)}
			return append(ws, harness.Workload{
				Name: "sleepers", About: fmt.Sprintf("%d leaves that each sleep %v", f.leaves(), f.nap),
				Workers: []int{sleeperWorkers}, MaxRounds: 5, Contenders: f.contenders(forms.Method),
			})
		},
	}
}

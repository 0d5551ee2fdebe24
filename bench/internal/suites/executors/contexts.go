package executors

import (
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/taskpool"
	"github.com/magpie/magpie/forkjoin/executor"
)

// There is only one background context, so a burst with several has no use for it.
var cancellable = forms.Of([]forms.Func{forms.TopLevel, forms.Closure, forms.Method}, forms.Cancellable, forms.Request)

// A sharing says how many contexts the tasks of a burst have among them.
type sharing struct {
	name, about string
	contexts    int // 0 for one each
	family      forms.Family
	limit       float64 // on the time over pond's
}

var sharings = []sharing{
	{"one", "one context", 1, forms.All, 1},
	{"fifty", "fifty contexts in turn", 50, cancellable, 1},
	{"fresh", "a new context each, made beforehand", 0, cancellable, 2},
}

var submitterCounts = []int{1, 8}

func numbered(name string, submitters int) string { return fmt.Sprint(name, "-", submitters) }

// Contexts is the suite that gives the executor the contexts of real programs.
func Contexts() harness.Suite {
	var targets []harness.Target
	for _, from := range submitterCounts {
		for _, s := range sharings {
			name := numbered(s.name, from)
			targets = append(targets, harness.AtMost(s.limit, fmt.Sprintf("a burst from %s, %s, worst form, time over pond's", harness.Plural(from, "submitter"), s.about),
				harness.Ratio(s.family.Worst(name, 2), harness.Median(name, taskpool.Pond.Name, 2))))
		}
		name := numbered("handoff", from)
		targets = append(targets, harness.AtMost(1.2, fmt.Sprintf("Handoff with Block, Unlocked, from %s, worst form, time over ants'", harness.Plural(from, "submitter")),
			harness.Ratio(forms.All.Worst(name, 2), harness.Median(name, taskpool.Ants.Name, 2))))
	}
	return harness.Suite{
		Name:      "contexts",
		About:     "Execute on 2 workers, in every form",
		Workloads: contextWorkloads,
		Targets: append(targets,
			harness.AtMost(0, "Execute with a context that it has seen, worst form, allocations", harness.Hundredths(forms.All.Worst("seen-allocs", 2))),
			harness.AtMost(64, "Execute with a context that it has seen, worst form, bytes a queued task", forms.All.Worst("seen-bytes", 2))),
	}
}

func contextWorkloads(scale harness.Scale) (ws []harness.Workload) {
	for _, from := range submitterCounts {
		for _, s := range sharings {
			n := harness.Size(scale, 80_000, 80)
			if s.contexts == 0 {
				n = harness.Size(scale, 16_000, 80)
			}
			ws = append(ws, harness.Workload{
				Name:       numbered(s.name, from),
				About:      fmt.Sprintf("time a task, for %d from %s with %s", n, harness.Plural(from, "submitter"), s.about),
				Contenders: append(s.bursts(taskpool.Fixed, n, from), burst(n, from).Contenders(taskpool.Pond)...),
			})
		}
		n := harness.Size(scale, 16_000, 80)
		ws = append(ws, harness.Workload{
			Name:       numbered("handoff", from),
			About:      fmt.Sprintf("time a task, for %d from %s, by Handoff with Block, Unlocked", n, harness.Plural(from, "submitter")),
			Contenders: append(sharings[0].bursts(taskpool.Handoff.Unlocked(), n, from), burst(n, from).Contenders(taskpool.Ants)...),
		})
	}
	n := harness.Size(scale, 100_000, 80)
	ws = append(ws,
		harness.Workload{Name: "seen-allocs", About: "allocations a task, while the workers are busy", Unit: harness.Allocs, MaxRounds: 1, Contenders: queued(n, harness.Allocations)},
		harness.Workload{Name: "seen-bytes", About: fmt.Sprintf("live heap a task, with %d queued", n), Unit: harness.Bytes, MaxRounds: 1, Contenders: queued(n, harness.Retained)})
	for i := range ws {
		ws[i].Workers = []int{2}
	}
	return ws
}

// tally counts every form's tasks, since a top-level function can reach no other.
var tally = taskpool.NewCountdown()

func countOne(context.Context) { tally.Task() }

type counter struct{ *taskpool.Countdown }

func (c counter) count(context.Context) { c.Task() }

// tinyTask is made once for each contender, as the libraries' task is.
func tinyTask(f forms.Func) func(context.Context) {
	c := tally
	return forms.Funcs[func(context.Context)]{countOne, func(context.Context) { c.Task() }, counter{c}.count}[f]
}

func (s sharing) bursts(setup taskpool.Setup, n, submitters int) []harness.Contender {
	return s.family.Contenders(func(e *harness.Env, f forms.Form) (harness.Sample, error) {
		x, err := setup.Start(e)
		task := tinyTask(f.Func)
		// Made anew for each sample, it would set off a collection in the timed part.
		ctxs := make([]context.Context, n)
		return func() (float64, error) {
			var requests harness.Env
			defer clear(ctxs)
			for i := range ctxs {
				if s.contexts == 0 || i < s.contexts {
					ctxs[i] = f.Context.New(&requests)
				} else {
					ctxs[i] = ctxs[i-s.contexts]
				}
			}
			ns, err := timeBurst(tally, n, submitters, func(i int) error { return x.Execute(ctxs[i], task) })
			return ns, errors.Join(err, requests.Close())
		}, err
	})
}

// queued applies meter to the submission of n tasks behind busy workers.
func queued(n int, meter harness.Meter) []harness.Contender {
	return forms.All.Contenders(func(e *harness.Env, f forms.Form) (harness.Sample, error) {
		ctx, task := f.Context.New(e), tinyTask(f.Func)
		return harness.Per(n, func() (v float64, err error) {
			// A new executor has no room left over from an earlier sample.
			x, err := executor.New(executor.Fixed(e.Workers))
			if err != nil {
				return 0, err
			}
			err = tally.Await(n, func() error {
				return taskpool.WhileBusy(ctx, x, func() (err error) {
					v, err = meter(harness.Repeat(n, func() error { return x.Execute(ctx, task) }))()
					return err
				})
			})
			return v, errors.Join(err, x.Close())
		}), nil
	})
}

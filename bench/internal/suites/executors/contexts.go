package executors

import (
	"context"
	"errors"
	"fmt"

	"github.com/alitto/pond/v2"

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

var (
	one      = sharing{"one", "one context", 1, forms.All, 1}
	fresh    = sharing{"fresh", "a new context each, made beforehand", 0, cancellable, 2}
	sharings = []sharing{one, {"fifty", "fifty contexts in turn", 50, cancellable, 2}, fresh}
)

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
		name := numbered("submit", from)
		targets = append(targets, harness.AtMost(1.5, fmt.Sprintf("a burst of Submit from %s, %s, worst form, time over pond's", harness.Plural(from, "submitter"), fresh.about),
			harness.Ratio(fresh.family.Worst(name, 2), harness.Median(name, taskpool.Pond.Name, 2))))
		name = numbered("handoff", from)
		targets = append(targets, harness.AtMost(1.5, fmt.Sprintf("Handoff with Block, Unlocked, from %s, worst form, time over ants'", harness.Plural(from, "submitter")),
			harness.Ratio(forms.All.Worst(name, 2), harness.Median(name, taskpool.Ants.Name, 2))))
	}
	return harness.Suite{
		Name:      "contexts",
		About:     "Execute and Submit on 2 workers, in every form",
		Workloads: contextWorkloads,
		Targets: append(targets,
			harness.AtMost(0, "Execute with the context of the task before, worst form, allocations", harness.Hundredths(forms.All.Worst("seen-allocs", 2))),
			harness.AtMost(64, "Execute with the context of the task before, worst form, bytes a queued task", forms.All.Worst("seen-bytes", 2))),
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
				Contenders: append(s.bursts(taskpool.Fixed, execute, n, from), burst(n, from).Contenders(taskpool.Pond)...),
			})
		}
		n := harness.Size(scale, 16_000, 80)
		ws = append(ws, harness.Workload{
			Name:       numbered("submit", from),
			About:      fmt.Sprintf("time a task with a future, for %d from %s with %s", n, harness.Plural(from, "submitter"), fresh.about),
			Contenders: append(fresh.bursts(taskpool.Fixed, submit, n, from), pondSubmits(n, from)),
		}, harness.Workload{
			Name:       numbered("handoff", from),
			About:      fmt.Sprintf("time a task, for %d from %s, by Handoff with Block, Unlocked", n, harness.Plural(from, "submitter")),
			Contenders: append(one.bursts(taskpool.Handoff.Unlocked(), execute, n, from), burst(n, from).Contenders(taskpool.Ants)...),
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

func countOneValue(context.Context) (int, error) { tally.Task(); return 1, nil }

func (c counter) countValue(context.Context) (int, error) { c.Task(); return 1, nil }

// A call gives the way to put a tiny task, written in some form, on an executor.
type call func(*executor.Executor, forms.Func) func(context.Context) error

func execute(x *executor.Executor, f forms.Func) func(context.Context) error {
	task := tinyTask(f)
	return func(ctx context.Context) error { return x.Execute(ctx, task) }
}

func submit(x *executor.Executor, f forms.Func) func(context.Context) error {
	c := tally
	task := forms.Funcs[func(context.Context) (int, error)]{
		countOneValue, func(context.Context) (int, error) { c.Task(); return 1, nil }, counter{c}.countValue,
	}[f]
	return func(ctx context.Context) error {
		_, err := executor.Submit(ctx, x, task)
		return err
	}
}

func pondSubmits(n, submitters int) harness.Contender {
	return harness.Contender{Name: taskpool.Pond.Name, Start: func(e *harness.Env) (harness.Sample, error) {
		p := pond.NewResultPool[int](e.Workers)
		e.Cleanup(harness.Infallible(p.StopAndWait))
		task := func() int { tally.Task(); return 1 }
		return func() (float64, error) {
			return timeBurst(tally, n, submitters, func(int) error { p.Submit(task); return nil })
		}, nil
	}}
}

func (s sharing) bursts(setup taskpool.Setup, by call, n, submitters int) []harness.Contender {
	return s.family.Contenders(func(e *harness.Env, f forms.Form) (harness.Sample, error) {
		x, err := setup.Start(e)
		put := by(x, f.Func)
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
			ns, err := timeBurst(tally, n, submitters, func(i int) error { return put(ctxs[i]) })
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

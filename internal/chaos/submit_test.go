package chaos

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

// A submission is what every way of giving an executor a task needs.
type submission struct {
	*unit
	executor int
	context  contextMaker
	options  []executor.Option
}

func (g *generator) submission(at place, kind string) submission {
	s := submission{executor: at.executor}
	if !at.local {
		s.executor = g.IntN(len(g.p.execCfgs))
	}
	g.detailf(at, "to e%d", s.executor)
	// A task's context may end with its run, and so drop what it submitted.
	s.context = g.context(at, g.p.faults)
	inner := g.detach(at, kind)
	inner.executor, inner.local = s.executor, !g.p.tangled
	s.unit = g.fillFallible(inner)
	if g.oneIn(2) {
		s.options = []executor.Option{executor.WithName(s.String()), executor.WithPriority(g.IntN(3))}
	}
	return s
}

// job is the unit's function, with a check that an Ordered executor runs
// nothing beside it. Called by rescue, it only counts as handed back.
func (s submission) job(ctx context.Context) (int, error) {
	if ctx.Value(rescuing{}) != nil {
		s.handedBack.Add(1)
		return 0, nil
	}
	if cfg := s.p.execCfgs[s.executor]; cfg.Ordered {
		defer cfg.running.Add(-1)
		if cfg.running.Add(1) > 1 {
			s.p.errorf("%v ran beside another task of an Ordered executor", s.unit)
		}
	}
	return s.unit.job(ctx)
}

// refused reports whether err is a refusal, after which the task must not run.
func (s submission) refused(err error) bool {
	if s.p.vet(s.unit, err); err != nil {
		s.cancelled.Store(true)
	}
	return err != nil
}

func (g *generator) submit(at place) step {
	s, delayed, delay := g.submission(at, "Submit"), g.oneIn(5), g.moment()
	if delayed {
		g.detailf(at, "after %v", delay)
	}
	then := g.offer(at, s.unit)
	return func(f *frame) {
		var fut *forkjoin.Future[int]
		var err error
		if e := f.p.executors[s.executor]; delayed {
			fut, err = executor.After(s.context(f), e, delay, s.job, s.options...)
		} else {
			fut, err = executor.Submit(s.context(f), e, s.job, s.options...)
		}
		if !s.refused(err) {
			then(f, futureOf(s.unit, fut))
		}
	}
}

// execute's task has no future to say why it did not run. So it must, unless
// the policy discards; ShutdownNow hands it back.
func (g *generator) execute(at place) step {
	s := g.submission(at, "Execute")
	cfg := g.p.execCfgs[s.executor]
	lossless := !cfg.bounded || cfg.policy == "Abort" || cfg.policy == "Block" || cfg.policy == "CallerRuns"
	s.check = func() {
		if s.owed.Load() && s.runs.Load()+s.handedBack.Load() == 0 {
			s.p.errorf("%v was accepted and never ran", s.unit)
		}
	}
	return func(f *frame) {
		ctx := s.context(f)
		err := f.p.executors[s.executor].Execute(ctx, func(ctx context.Context) { s.job(ctx) }, s.options...)
		s.owed.Store(!s.refused(err) && lossless)
	}
}

func (g *generator) executorThen(at place) step {
	find, s := g.target(at), g.submission(at, "stage")
	then := g.offer(at, s.unit)
	return func(f *frame) {
		if in := find(); in != nil {
			in.observed.Store(true)
			then(f, futureOf(s.unit, in.future().then(s.context(f), f.p.executors[s.executor], s.job)))
		}
	}
}

// series makes a periodic task that ends itself. Its first run is a unit.
func (g *generator) series(at place) step {
	s, first, period, runs := g.submission(at, "series"), g.moment(), g.moment()+1, 1+g.IntN(3)
	start := pick(g, (*executor.Executor).AtFixedRate, (*executor.Executor).WithFixedDelay)
	then := g.offer(at, s.unit)
	return func(f *frame) {
		began, done := time.Now(), 0
		var running atomic.Bool
		fut, err := start(f.p.executors[s.executor], s.context(f), first, period, func(ctx context.Context) (err error) {
			if running.Swap(true) || done == runs || time.Since(began) < first+time.Duration(done)*period {
				s.p.errorf("run %d of %v overlaps another, is one too many, or is early", done, s.unit)
			}
			defer running.Store(false)
			if done++; done == 1 {
				_, err = s.job(ctx)
			}
			if done == runs {
				err = cmp.Or(err, errSeriesOver)
			}
			return err
		}, s.options...)
		if !s.refused(err) {
			then(f, &typedFuture[struct{}]{fut, s.unit, func(_ struct{}, err error) {
				if s.p.vet(s.unit, err); err == nil {
					s.p.errorf("the future of %v succeeded", s.unit)
				}
			}})
		}
	}
}

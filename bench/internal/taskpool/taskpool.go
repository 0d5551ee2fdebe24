// Package taskpool puts magpie's executor and Go's pool libraries behind one
// way to submit a task.
package taskpool

import (
	"slices"
	"sync"

	"github.com/alitto/pond/v2"
	"github.com/panjf2000/ants/v2"
	"github.com/sourcegraph/conc/pool"
	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
)

// A Pool is something that runs independent tasks on e.Workers workers.
type Pool struct {
	Name string

	// Open returns a function that submits task once, by the pool's cheapest
	// call. Every pool is given the same task again and again, so that none is
	// charged for a closure.
	Open func(e *harness.Env, task func()) (submit func() error, err error)
}

var (
	Magpie   = Fixed.Pool("magpie")
	Unlocked = Fixed.Unlocked().Pool("magpie, Unlocked")
	Ants     = Pool{"ants", openAnts}
	Pond     = Pool{"pond", openPond}
	Conc     = Pool{"conc", openConc}
	Errgroup = Pool{"errgroup", openErrgroup}
	Channel  = Pool{"channel pool", openChannel}
	Go       = Pool{"go statement", openGo}

	// In these lists, each peer follows the executors that are set up as it is.
	Queueing = []Pool{
		Magpie, Unlocked, Pond,
		Bounded.Pool("magpie, Bounded"), Bounded.Unlocked().Pool("magpie, Bounded, Unlocked"), Channel,
	}
	Queueless = []Pool{
		HandoffLocked, HandoffUnlocked, Ants, Conc, Errgroup,
		Cached.Unlocked().Pool("magpie, Cached, Unlocked"), Go,
	}
	HandoffLocked   = Handoff.Pool("magpie, Handoff")
	HandoffUnlocked = Handoff.Unlocked().Pool("magpie, Handoff, Unlocked")
	All             = slices.Concat(Queueing, Queueless)
)

// A Job makes a task, and a way to take a sample by submitting it.
type Job func() (task func(), measure Sample)

// A Sample is a harness.Sample that is given the way to submit its task.
type Sample func(submit func() error) (float64, error)

// Contenders enters each of the pools for the job.
func (job Job) Contenders(pools ...Pool) []harness.Contender {
	var cs []harness.Contender
	for _, p := range pools {
		cs = append(cs, harness.Contender{Name: p.Name, Start: func(e *harness.Env) (harness.Sample, error) {
			task, measure := job()
			submit, err := p.Open(e, task)
			return func() (float64, error) { return measure(submit) }, err
		}})
	}
	return cs
}

func openAnts(e *harness.Env, task func()) (func() error, error) {
	p, err := ants.NewPool(e.Workers)
	if err != nil {
		return nil, err
	}
	e.Cleanup(harness.Infallible(p.Release))
	return func() error { return p.Submit(task) }, nil
}

func openPond(e *harness.Env, task func()) (func() error, error) {
	p := pond.NewPool(e.Workers)
	e.Cleanup(harness.Infallible(p.StopAndWait))
	return func() error { return p.Go(task) }, nil
}

func openConc(e *harness.Env, task func()) (func() error, error) {
	p := pool.New().WithMaxGoroutines(e.Workers)
	e.Cleanup(harness.Infallible(p.Wait))
	return func() error { p.Go(task); return nil }, nil
}

func openErrgroup(e *harness.Env, task func()) (func() error, error) {
	g := new(errgroup.Group)
	g.SetLimit(e.Workers)
	e.Cleanup(g.Wait)
	fn := harness.Infallible(task)
	return func() error { g.Go(fn); return nil }, nil
}

const channelBuffer = 1024

func openChannel(e *harness.Env, task func()) (func() error, error) {
	var wg sync.WaitGroup
	tasks := make(chan func(), channelBuffer)
	for range e.Workers {
		wg.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	e.Cleanup(harness.Infallible(func() { close(tasks); wg.Wait() }))
	return func() error { tasks <- task; return nil }, nil
}

func openGo(_ *harness.Env, task func()) (func() error, error) {
	return func() error { go task(); return nil }, nil
}

// Importing ants starts a pool, whose tickers would count as idle CPU time.
func init() { ants.Release() }

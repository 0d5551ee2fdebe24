package main

import (
	"context"
	"slices"
	"sync"

	"github.com/alitto/pond/v2"
	"github.com/panjf2000/ants/v2"
	"github.com/sourcegraph/conc/pool"
	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/forkjoin/executor"
)

// A taskPool is something that runs independent tasks on e.workers workers.
type taskPool struct {
	name string

	// open returns a function that submits task once, by the pool's cheapest
	// call. Every pool is given the same task again and again, so that none is
	// charged for a closure.
	open func(e *env, task func()) (submit func() error, err error)
}

var (
	magpieFixed    = taskPool{"magpie", openExecutor(false)}
	magpieUnlocked = taskPool{"magpie, Unlocked", openExecutor(true)}
	antsPool       = taskPool{"ants", openAnts}
	pondPool       = taskPool{"pond", openPond}
	concPool       = taskPool{"conc", openConc}
	errgroupPool   = taskPool{"errgroup", openErrgroup}
	channelPool    = taskPool{"channel pool", openChannel}
	bareGo         = taskPool{"go statement", openGo}

	libraryPools = []taskPool{antsPool, pondPool, concPool, errgroupPool}
	taskPools    = slices.Concat([]taskPool{magpieFixed, magpieUnlocked}, libraryPools, []taskPool{channelPool, bareGo})
)

// A poolJob makes a task, and a way to take a sample by submitting it.
type poolJob func() (task func(), measure poolSample)

type poolSample func(submit func() error) (float64, error)

// contenders enters each of the pools for the job.
func (job poolJob) contenders(pools ...taskPool) []contender {
	var cs []contender
	for _, p := range pools {
		cs = append(cs, contender{name: p.name, start: func(e *env) (sample, error) {
			task, measure := job()
			submit, err := p.open(e, task)
			return func() (float64, error) { return measure(submit) }, err
		}})
	}
	return cs
}

// executor starts Fixed(e.workers), which lasts until the last sample.
func (e *env) executor(unlocked bool) (*executor.Executor, error) {
	cfg := executor.Fixed(e.workers)
	cfg.Threads.Unlocked = unlocked
	x, err := executor.New(cfg)
	if err == nil {
		e.cleanup(x.Close)
	}
	return x, err
}

func openExecutor(unlocked bool) func(*env, func()) (func() error, error) {
	return func(e *env, task func()) (func() error, error) {
		x, err := e.executor(unlocked)
		fn := func(context.Context) { task() }
		return func() error { return x.Execute(context.Background(), fn) }, err
	}
}

func openAnts(e *env, task func()) (func() error, error) {
	p, err := ants.NewPool(e.workers)
	if err != nil {
		return nil, err
	}
	e.cleanup(infallible(p.Release))
	return func() error { return p.Submit(task) }, nil
}

func openPond(e *env, task func()) (func() error, error) {
	p := pond.NewPool(e.workers)
	e.cleanup(infallible(p.StopAndWait))
	return func() error { return p.Go(task) }, nil
}

func openConc(e *env, task func()) (func() error, error) {
	p := pool.New().WithMaxGoroutines(e.workers)
	e.cleanup(infallible(p.Wait))
	return func() error { p.Go(task); return nil }, nil
}

func openErrgroup(e *env, task func()) (func() error, error) {
	g := new(errgroup.Group)
	g.SetLimit(e.workers)
	e.cleanup(g.Wait)
	fn := infallible(task)
	return func() error { g.Go(fn); return nil }, nil
}

func openChannel(e *env, task func()) (func() error, error) {
	var wg sync.WaitGroup
	tasks := make(chan func(), 1024)
	for range e.workers {
		wg.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	e.cleanup(infallible(func() { close(tasks); wg.Wait() }))
	return func() error { tasks <- task; return nil }, nil
}

func openGo(_ *env, task func()) (func() error, error) {
	return func() error { go task(); return nil }, nil
}

func infallible(fn func()) func() error {
	return func() error { fn(); return nil }
}

// Importing ants starts a pool, whose tickers would count as idle CPU time.
func init() { ants.Release() }

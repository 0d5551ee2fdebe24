// Package forms lists the ways in which ordinary code writes one call, so that a
// target is judged by the worst of them and no fast path can serve only one.
package forms

import (
	"context"
	"slices"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

// A Func is a way to write the function that magpie is given.
type Func int

const (
	TopLevel Func = iota
	Closure
	Method
)

func (f Func) String() string { return [...]string{"function", "closure", "method"}[f] }

// Funcs holds one function written in each way, indexed by Func.
type Funcs[F any] [3]F

// A Context is a kind of context.
type Context int

const (
	Background  Context = iota
	Cancellable         // shared by all callers
	Request             // values, above a deadline, above a cancel
)

func (c Context) String() string { return [...]string{"background", "cancellable", "request"}[c] }

type key int

// New makes a context of this kind, which lasts until e is closed.
func (c Context) New(e *harness.Env) context.Context {
	if c == Background {
		return context.Background()
	}
	ctx, cancel := context.WithCancel(context.Background())
	e.Cleanup(harness.Infallible(cancel))
	if c == Cancellable {
		return ctx
	}
	ctx, stop := context.WithTimeout(ctx, time.Hour)
	e.Cleanup(harness.Infallible(stop))
	for k := range key(3) {
		ctx = context.WithValue(ctx, k, "value")
	}
	return ctx
}

// ForCallers gives each of n callers a context. Only requests have their own.
func (c Context) ForCallers(e *harness.Env, n int) []context.Context {
	ctxs := slices.Repeat([]context.Context{c.New(e)}, n)
	for i := 1; i < n && c == Request; i++ {
		ctxs[i] = c.New(e)
	}
	return ctxs
}

// A Form is one way to write a call.
type Form struct {
	Func    Func
	Context Context
}

// Name is that of the form's contender.
func (f Form) Name() string { return "magpie, " + f.Func.String() + ", " + f.Context.String() }

// A Family is the forms that a target must hold for.
type Family []Form

var (
	// All has every function with every context.
	All = Of([]Func{TopLevel, Closure, Method}, Background, Cancellable, Request)

	// Diagonal has each function and each context once, for slow workloads.
	Diagonal = Family{{TopLevel, Background}, {Closure, Request}, {Method, Cancellable}}
)

// Of pairs each of the functions with each of the contexts.
func Of(funcs []Func, contexts ...Context) (family Family) {
	for _, f := range funcs {
		for _, c := range contexts {
			family = append(family, Form{f, c})
		}
	}
	return family
}

// Contenders enters each form.
func (family Family) Contenders(start func(*harness.Env, Form) (harness.Sample, error)) (cs []harness.Contender) {
	for _, f := range family {
		cs = append(cs, harness.Contender{Name: f.Name(), Start: func(e *harness.Env) (harness.Sample, error) { return start(e, f) }})
	}
	return cs
}

// OnPool enters each form with a pool of its own and a context of its kind.
func (family Family) OnPool(prepare func(context.Context, *forkjoin.Pool, Func) harness.Sample) []harness.Contender {
	return family.Contenders(func(e *harness.Env, f Form) (harness.Sample, error) {
		p, err := e.Pool()
		if err != nil {
			return nil, err
		}
		return prepare(f.Context.New(e), p, f.Func), nil
	})
}

// Worst is the greatest of the forms' medians.
func (family Family) Worst(workload string, workers int) harness.Figure {
	return family.WorstOf(func(f Form) harness.Figure { return harness.Median(workload, f.Name(), workers) })
}

// WorstOf is the greatest of the forms' figures.
func (family Family) WorstOf(figure func(Form) harness.Figure) harness.Figure {
	var figures []harness.Figure
	for _, f := range family {
		figures = append(figures, figure(f))
	}
	return harness.Greatest(figures...)
}

package control

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/pool"
	taskscope "github.com/magpie/magpie/forkjoin/internal/scope"
	"github.com/magpie/magpie/forkjoin/internal/symbol"
)

// This file holds most of what the package needs beyond the public API of forkjoin.

// refusal returns the error that a run on the pool of ctx would be refused with.
func refusal(ctx context.Context) error { return pool.Check(ctx) }

// ContextError returns the error of a run whose context has ended, or nil.
func ContextError(ctx context.Context) error { return taskscope.Error(ctx) }

// PanicError wraps the result of recover, where nil means runtime.Goexit.
func PanicError(recovered any) error { return engine.NewPanicError(recovered) }

// Checking reports whether ctx carries a checking pool.
func Checking(ctx context.Context) bool { return ctx != nil && pool.CheckerOf(ctx) != nil }

// Checking reports whether the scope is a task's on a checking pool.
func (sc Scope) Checking() bool { return sc.Task != nil && (*engine.Task)(sc.Task).Checking() }

// seed returns the seed of the checking pool that the scope is on.
func (sc Scope) seed() int { return int((*engine.Task)(sc.Task).Delegate().Seed()) }

// ticket adds one to next, which so many tasks may share, and returns what it was. On a
// checking pool that puts no two of them in order, and others may go before it returns.
func ticket(t *forkjoin.Task, next *atomic.Int64, sharers int) uint64 {
	if t := (*engine.Task)(t); t.Checking() && sharers > 1 {
		return uint64(t.Delegate().Ticket(next))
	}
	return uint64(next.Add(1) - 1)
}

// WithCancel is context.WithCancel. On a checking pool it takes no lock of ctx,
// which would put the calls that share ctx in order.
func WithCancel(ctx context.Context) (context.Context, context.CancelFunc) {
	if c := pool.CheckerOf(ctx); c != nil {
		return c.WithCancel(ctx)
	}
	return context.WithCancel(ctx)
}

// Measured reports whether the scope is a task's in a measured run.
func (sc Scope) Measured() bool { return sc.Task != nil && (*engine.Task)(sc.Task).Measured() }

func observed(t *forkjoin.Task) bool { return (*engine.Task)(t).Watched() }

// InTask reports whether the caller is a task of some pool or executor.
func InTask() bool { return engine.Current() != nil }

// Sleep waits, with no polling, until f settles or ctx ends.
func Sleep(ctx context.Context, f *forkjoin.Future[struct{}]) {
	(*engine.Cell[struct{}])(f).Node().AwaitAsleep(ctx)
}

// quiet reports whether the scope's call is expected to be too short to share.
func (sc Scope) quiet() bool { return !sc.Observed() && (*engine.Task)(sc.Task).Quiet() }

// workers returns the size of t's pool.
func workers(t *forkjoin.Task) int { return (*engine.Task)(t).Workers() }

// A job is the root of one of the package's runs. Its tasks run the same few
// functions whatever the call, so they are known by the user's function instead.
type job struct {
	cell  engine.Cell[struct{}]
	fn    func(*forkjoin.Task) error
	alias uintptr
}

func (j *job) Call(t *engine.Task) error { return j.fn((*forkjoin.Task)(t)) }
func (j *job) Release()                  { j.fn = nil }
func (j *job) Alias() uintptr            { return j.alias }
func (j *job) Wants(err error) bool      { return err == nil }
func (j *job) Pass()                     {}

// future returns the future of j, or a failed one if starting j gave an error.
func (j *job) future(err error) *forkjoin.Future[struct{}] {
	if err != nil {
		return (*forkjoin.Future[struct{}])(engine.Failed[struct{}](err))
	}
	return (*forkjoin.Future[struct{}])(&j.cell)
}

// ownPrefixes begin the names of the functions of package parallel, and of the
// packages beneath it.
var ownPrefixes = func() []string {
	parallel, _, _ := strings.Cut(reflect.TypeFor[job]().PkgPath(), "/internal/")
	return []string{parallel + ".", parallel + "/"}
}()

// AliasOf returns the pc of the function user or, if that is nil, of the user's
// call of package parallel.
func AliasOf(user any) uintptr {
	if user == nil {
		return symbol.Caller(ownPrefixes...)
	}
	return engine.PC(user)
}

// runFor is Pool.Do on the pool of ctx, for a run that is known by alias.
func runFor(ctx context.Context, alias uintptr, fn func(*forkjoin.Task) error) error {
	c := new(struct {
		job
		root pool.Root
	})
	c.fn, c.alias = fn, alias
	return c.root.Run(ctx, nil, c.cell.Blank(), &c.job, engine.PC(fn), nil)
}

// A Call is a run whose work is in proportion to a number of elements, which lets
// the engine tell a cheap call from a dear one. An algorithm that keeps one among
// its own fields makes a single allocation. It is used once.
type Call struct {
	size  int
	limit int
	body  Body
	alias uintptr
	cell  engine.Cell[struct{}]
	root  pool.Root
}

// A Body is the algorithm of a [Call].
type Body interface{ Compute(Scope) }

// Run is the function [Run], for size elements.
func (c *Call) Run(ctx context.Context, user any, size int, body Body) error {
	c.size, c.limit, c.body, c.alias = size, LimitOf(ctx), body, AliasOf(user)
	return c.root.Run(ctx, nil, c.cell.Blank(), (*callJob)(c), ownPC, nil)
}

// ownPC is of a function of this package, which is all that a profile asks of it.
var ownPC = engine.PC(CeilDiv)

// A callJob is a Call as the root of its run.
type callJob Call

func (j *callJob) Call(t *engine.Task) error {
	Scope{Task: (*forkjoin.Task)(t), Limit: NewLimit(j.limit)}.Guard(j.body.Compute)
	return t.Err()
}

func (j *callJob) Release()       { j.body = nil }
func (j *callJob) Alias() uintptr { return j.alias }
func (j *callJob) Size() int      { return j.size }

// AsyncFor is runFor without the wait. If after is not nil, fn follows it, as in
// forkjoin.Then.
func AsyncFor(ctx context.Context, alias uintptr, after *forkjoin.Future[struct{}], fn func(*forkjoin.Task) error) *forkjoin.Future[struct{}] {
	j := &job{fn: fn, alias: alias}
	if after == nil {
		return j.future(pool.Async(ctx, nil, j.cell.Blank(), j, engine.PC(fn)))
	}
	return j.future(pool.Follow(ctx, j.cell.Blank(), j, engine.PC(fn), (*engine.Cell[struct{}])(after).Node()))
}

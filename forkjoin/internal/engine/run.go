package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// A Run is the scope of errors and cancellation that a root shares with its
// forks and branches.
type Run struct {
	// Fixed by Open.
	scope    scope.Scope
	owner    Owner
	pc       uintptr // the root's function, or its alias
	aliased  bool    // see Aliased
	id       uint32  // if checked; random, to tell runs apart without keeping them alive
	attached *attachment

	task   Task // the root's
	failed atomic.Pointer[failedForks]
}

// failedForks is the forks of a run whose errors may never be observed.
type failedForks struct {
	mu    sync.Mutex
	nodes []*Node
	room  int // additions to go before nodes is pruned
}

// returnedRun is what a branch's Task points to after its frame is released.
var returnedRun = func() *Run {
	r := new(Run)
	r.scope.Open(context.Background(), &scope.Values{Labels: &scope.Labels{Context: context.Background()}}, false)
	r.Fail(errReturned)
	return r
}()

// Open makes the new node n, which is left ready, the root of r. observer may be
// nil. End must follow, and then owner must settle n.
func (r *Run) Open(ctx context.Context, owner Owner, n *Node, job Job, pc uintptr, observer Observer) {
	r.owner, r.task.run = owner, r
	n.job, n.pc, n.traits, n.run = job, pc, owned|fatal, r
	if checked {
		r.id = rand.Uint32()
	}
	r.identify(n)
	r.scope.Open(ctx, r.observe(ctx, n, observer), false)
}

// Scope returns the context of the run's tasks.
func (r *Run) Scope() *scope.Scope { return &r.scope }

// Deadline returns the run's deadline, or zero.
func (r *Run) Deadline() time.Time {
	deadline, _ := r.scope.Deadline()
	return deadline
}

// Err returns the run's first error.
func (r *Run) Err() error { return r.scope.Failure() }

// Fail records err, unless it is nil or not the first, and cancels the run.
func (r *Run) Fail(err error) { r.scope.Fail(err) }

// cause returns the error of a run whose context has ended.
func (r *Run) cause() error {
	if err := r.Err(); err != nil {
		return err
	}
	return scope.Error(&r.scope)
}

// expectObserver notes that the fork n has failed.
func (r *Run) expectObserver(n *Node) {
	if r.failed.Load() == nil {
		r.failed.CompareAndSwap(nil, new(failedForks))
	}
	f := r.failed.Load()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.room++; f.room > minRoom {
		f.nodes = slices.DeleteFunc(f.nodes, func(n *Node) bool { return n.extra().observed.Load() })
		f.room = -len(f.nodes)
	}
	f.nodes = append(f.nodes, n)
}

// End returns the run's error, once all its tasks have finished.
func (r *Run) End() error {
	if f := r.failed.Load(); f != nil {
		for _, n := range f.nodes {
			if x := n.extra(); !x.observed.Load() {
				r.Fail(x.err)
			}
		}
		f.nodes = nil
	}
	err := r.Err()
	r.endTrace()
	r.scope.Close()
	return err
}

package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/outcome"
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
	detached bool    // see Detach
	size     float32 // see Sized
	id       uint32  // if checked; random, to tell runs apart without keeping them alive
	attached *attachment
	labels   *scope.Labels

	task   Task // the root's
	failed atomic.Pointer[failures]
}

// failures is what a run needs only if more goes wrong than its first error.
type failures struct {
	late outcome.Set

	mu    sync.Mutex
	nodes []*Node // the forks whose errors may never be observed
	room  int     // additions to go before nodes is pruned
}

func (r *Run) failures() *failures {
	if r.failed.Load() == nil {
		r.failed.CompareAndSwap(nil, new(failures))
	}
	return r.failed.Load()
}

// returnedRun is what a branch's Task points to after its frame is released.
var returnedRun = func() *Run {
	r := new(Run)
	r.scope.Open(context.Background(), &scope.Values{Labels: &scope.Labels{Context: context.Background()}})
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
	values := r.observe(ctx, n, observer)
	r.labels = owner.Group().TaskLabels(values.Labels)
	r.scope.Open(ctx, values)
}

// Detach follows Open if the run's error goes to a future. Nobody need read that, so
// End sees to the run's panics.
func (r *Run) Detach() { r.detached = true }

// Scope returns the context of the run's tasks.
func (r *Run) Scope() *scope.Scope { return &r.scope }

// Err returns the run's first error.
func (r *Run) Err() error { return r.scope.Failure() }

// Fail cancels the run, unless err is nil, and offers err for its result.
func (r *Run) Fail(err error) {
	if err == nil {
		return
	}
	end := r.scope.BaseError()
	if outcome.Adds(end, err) {
		r.scope.Fail(end) // it came first, whether or not a task has looked
	}
	if !r.scope.Fail(err) {
		r.failures().late.AddLate(end, r.Err(), err)
	}
}

// result returns the run's first error, with those that outcome adds to it.
func (r *Run) result() error {
	if f := r.failed.Load(); f != nil {
		if err := f.late.Err(); err != nil {
			return err
		}
	}
	return r.Err()
}

// logPanics logs the panics in err, which no call will return.
func (r *Run) logPanics(err error) { r.owner.Group().LogPanics(err, "", r.pc) }

// abandon logs the panics of a run whose root is being unwound by runtime.Goexit,
// which may be about to end its caller too.
func (r *Run) abandon() {
	for _, p := range outcome.Panics(r.result()) {
		if p.Unwrap() != outcome.ErrGoexit {
			r.logPanics(p)
		}
	}
}

// cause returns the error of a run whose context has ended.
func (r *Run) cause() error {
	if err := r.Err(); err != nil {
		return err
	}
	return scope.Error(&r.scope)
}

// expectObserver notes that the fork n has failed.
func (r *Run) expectObserver(n *Node) {
	n.ExpectObserver()
	f := r.failures()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.room++; f.room > minRoom {
		f.nodes = slices.DeleteFunc(f.nodes, (*Node).observed)
		f.room = -len(f.nodes)
	}
	f.nodes = append(f.nodes, n)
}

// End returns the run's error, once all its tasks have finished.
func (r *Run) End() error {
	if f := r.failed.Load(); f != nil {
		r.owner.Group().FailUnobserved(r, f.nodes)
		f.nodes = nil
	}
	err := r.result()
	if err != nil && r.detached {
		r.owner.Group().LogUnreadPanics(err, "", r.pc)
	}
	r.endTrace()
	r.scope.Close()
	return err
}

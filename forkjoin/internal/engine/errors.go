package engine

import (
	"errors"
	"fmt"

	"github.com/magpie/magpie/forkjoin/fault"
	"github.com/magpie/magpie/forkjoin/internal/explain"
	"github.com/magpie/magpie/forkjoin/internal/outcome"
)

// Errors that package forkjoin returns.
var (
	ErrNilFunc   = errors.New("forkjoin: nil function")
	ErrNilFuture = errors.New("forkjoin: nil future")

	errReturned  = errors.New("forkjoin: *Task used after its function returned")
	errWrongTask = errors.New("forkjoin: *Task used outside the function that received it: " +
		"each branch and fork must use its own *Task parameter, not another branch's or an enclosing function's")
)

// The types of package fault.
type (
	PanicError    = fault.PanicError
	DeadlockError = fault.DeadlockError
	TaskInfo      = fault.TaskInfo
)

// NewPanicError wraps the result of recover, where nil means runtime.Goexit.
// Call it from the deferred function, while the stack still shows the cause.
func NewPanicError(recovered any) *PanicError { return outcome.Recovered(recovered) }

func newDeadlockError(cycle []TaskInfo, reasons map[int]string) *DeadlockError {
	err := &DeadlockError{Cycle: cycle}
	explain.Deadlock(err, reasons)
	return err
}

// A refusal is a DeadlockError that is yet to name its members by their keys.
type refusal struct {
	err  *DeadlockError
	keys []Keyed // of each member, or nil
}

// named returns the error. The refused waiter calls it, with no lock held.
func (r *refusal) named() *DeadlockError {
	for i, k := range r.keys {
		if task := &r.err.Cycle[i]; task.Name == "" {
			task.Name = KeyName(k)
		}
	}
	return r.err
}

// report describes a cycle of edges that starts at a task.
func report(edges []*edge) *refusal {
	var cycle []TaskInfo
	var keys []Keyed
	reasons := make(map[int]string)
	because := func(reason string) { reasons[len(cycle)-1] = reason }
	for _, e := range edges {
		switch n := e.From.Value.node; {
		case n == nil:
			because(fmt.Sprintf("needs a worker of %q, but all are waiting, among them", e.From.Value.group.name))
		case n.is(event):
			_, reason := n.event().Describe()
			because(reason)
		case n.is(reused) && n.function() == 0 && len(cycle) > 0:
			// One of the halves that Do and SplitN make of their branches.
		default:
			cycle, keys = append(cycle, n.info()), append(keys, n.keyed())
		}
		switch to := e.To.Value.node; {
		case e.Value.kind != forkEdge || to.keyed() != nil:
		case to.is(reused):
			because("waits for its branch,")
		case to.is(forked):
			because("waits for its fork,")
		case to.is(fatal):
			because("waits for its nested run,")
		}
	}
	return &refusal{newDeadlockError(cycle, reasons), keys}
}

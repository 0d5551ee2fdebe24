package engine

import (
	"context"
	"sync/atomic"
)

// The tasks of a checking pool have no worker, and the engine hands what they ask
// to a Delegate. Their Tasks fail the tests that guard the fast paths of splits,
// forks, joins and Err, so those paths need no test for them.

// A Delegate does the work of one Task's methods of the same names. Those that
// are only for the Task's own function call Verify first.
type Delegate interface {
	Owner

	Context() context.Context
	Err() error
	Fail(err error)

	// Verify panics unless the caller is the function that received the Task.
	Verify()

	// Seed returns the pool's seed.
	Seed() uint64

	// Ticket adds one to next and returns what it was, without putting its callers
	// in order. Other tasks of the run may go before it returns.
	Ticket(next *atomic.Int64) int64

	Worker() int
	SetName(name string)
	Fork(n *Node, job Job, pc uintptr)
	Wait()
	Join(n *Node) error

	// Split runs the branches, and returns the panic of one, if any.
	Split(branches ...Branch) error

	// Beside is Split for a caller that runs the first branch, whose function is at
	// pc, with the given Task. It must then call end, however that function ended.
	Beside(pc uintptr, others ...Branch) (first *Task, end func(normal bool, recovered any) error)
}

// A Branch is a call of the user's function at PC, for a Delegate to make.
type Branch struct {
	PC   uintptr
	Call func(*Task)
}

// Misuse returns what Verify panics with, given whether the function has returned.
func Misuse(returned bool) error {
	if returned {
		return errReturned
	}
	return errWrongTask
}

// Checking reports whether the task runs on a checking pool, and has a Delegate.
func (t *Task) Checking() bool { return t.run.attached != nil && t.Delegate() != nil }

// Delegate returns the Delegate of a task that has one.
func (t *Task) Delegate() Delegate { return t.run.attached.delegate }

// A Proxy stands where a checking pool's tasks would have a worker and a group.
type Proxy struct {
	worker Worker
	group  Group
}

// NewProxy returns the Proxy for a checking pool of the given size.
func NewProxy(name string, size int) *Proxy {
	p := &Proxy{group: Group{id: uintptr(groupIDs.Add(1)), name: name, manager: fixedSize{size: size}}}
	p.worker.group = &p.group
	return p
}

// fixedSize is the Manager of a Proxy's group, which is asked only for its size.
type fixedSize struct {
	Manager
	size int
}

func (m fixedSize) Size() int { return m.size }

// NewTask returns a Task whose methods go to d.
func (p *Proxy) NewTask(d Delegate) *Task {
	r := &Run{owner: d, attached: &attachment{delegate: d}}
	r.scope.Delegate(d)
	r.task = Task{next: noFrame, watch: alwaysWanted, w: &p.worker, run: r, node: returned}
	return &r.task
}

// Group returns the group that the checking pool's tasks belong to.
func (p *Proxy) Group() *Group { return &p.group }

// FollowCollector returns a function that reports whether the garbage collector may have
// parked a goroutine since its last call. It is for one goroutine at a time.
func FollowCollector() func() bool { return new(collector).active }

// Needs returns the nodes that must all settle before n can. It is for a checking
// pool's scheduler, whose locking the race detector does not see.
//
//go:norace
func (n *Node) Needs() (nodes []*Node) {
	x := n.x.Load()
	if x == nil || n.traits&opaque != 0 {
		return nil
	}
	x.mu.Lock()
	for i := range x.inputs {
		nodes = append(nodes, x.inputs[i].Node)
	}
	x.mu.Unlock()
	return nodes
}

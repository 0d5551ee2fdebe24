package checkpool

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/outcome"
	"github.com/magpie/magpie/internal/goroutine"
)

// A role says what a task is to its run.
type role uint8

const (
	root     role = iota
	branch        // its panic goes to the split
	fork          // its error waits to be observed
	detached      // a fork whose error fails the run at once
)

// A task is one call of a user's function. It is the engine.Delegate behind that
// function's *Task, and the job of its node.
type task struct {
	engine.Unqueued // its node goes from pending to claimed, so no worker tries to run it

	// Fixed before it starts.
	pool   *Pool
	run    *run
	parent *task // nil unless a task waits for it
	role   role
	node   *engine.Node
	done   <-chan struct{} // the node's
	job    engine.Job
	pc     uintptr

	// Its own while it runs, and then its parent's.
	piece  *check.Piece
	forks  []*task        // since the last Wait
	failed []*engine.Node // the forks that have returned an error, it or its descendants

	name     atomic.Pointer[string]
	returned atomic.Bool
}

func (p *Pool) newTask(r *run, role role, n *engine.Node, job engine.Job, pc uintptr) *task {
	pc = cmp.Or(r.alias, pc)
	t := &task{Unqueued: engine.Unqueued{Of: p.proxy.Group()}, pool: p, run: r, role: role, node: n, job: job, pc: pc}
	n.Own(t, pc, "")
	t.done = n.Done()
	return t
}

func (p *Pool) newRoot(ctx context.Context, n *engine.Node, job engine.Job, pc uintptr) *task {
	r := &run{ctx: p.newContext(ctx), base: ctx}
	if a, ok := job.(engine.Aliased); ok {
		r.alias = a.Alias()
	}
	return p.newTask(r, root, n, job, pc)
}

func (t *task) newChild(role role, n *engine.Node, job engine.Job, pc uintptr) *task {
	child := t.pool.newTask(t.run, role, n, job, pc)
	child.parent = t
	return child
}

func (t *task) work() check.Work { return check.Work{Result: (*result)(t.node), Run: t.exec} }

// call runs the root t on the goroutine of caller.
func (t *task) call(caller *check.Piece) {
	labels, exiting := goroutine.CurrentLabels(), true
	defer func() {
		if labels.Apply(); exiting { // nobody will get the run's error
			for _, p := range outcome.Panics(t.node.Err()) {
				if p.Unwrap() != outcome.ErrGoexit {
					t.Group().LogPanics(p, "", t.pc)
				}
			}
		}
	}()
	caller.Call(t.work())
	exiting = false
}

// exec runs t as the piece p, waits for its forks, and settles its node.
func (t *task) exec(p *check.Piece) {
	if !t.begin(p) {
		return
	}
	var err error
	normal := false
	defer func() { t.end(err, normal, recover()) }()
	err = t.Call(t.pool.proxy.NewTask(t))
	normal = true
}

// begin makes t the piece p, and reports whether its function is to be called.
func (t *task) begin(p *check.Piece) bool {
	if !t.node.Seize(nil) {
		return false // it was cancelled
	}
	t.piece, p.Local = p, t
	if t.role == root {
		if labels := goroutine.LabelsOf(t.run.ctx); labels != (goroutine.Labels{}) {
			labels.Apply()
		}
	}
	if err := t.run.Err(); err != nil && t.role != branch {
		t.finish(err)
		return false
	}
	return true
}

// end follows t's function, which has returned err if normal is set, and else has
// panicked or, if recovered is nil, called runtime.Goexit.
func (t *task) end(err error, normal bool, recovered any) {
	t.returned.Store(true)
	switch {
	case !normal:
		if err = engine.NewPanicError(recovered); t.role != branch || recovered == nil {
			t.run.Fail(err)
		}
	case err != nil && t.role == fork:
		t.node.ExpectObserver()
		t.failed = append(t.failed, t.node)
	default:
		t.run.Fail(err)
	}
	t.drain()
	t.finish(err)
}

// drain waits for t's forks.
func (t *task) drain() {
	t.piece.Wait()
	t.gather(t.forks)
	t.forks = nil
}

// gather takes over the failed forks of children that have ended.
func (t *task) gather(children []*task) {
	for _, child := range children {
		t.failed = append(t.failed, child.failed...)
	}
}

// finish settles t's node, which the caller has claimed.
func (t *task) finish(err error) {
	if t.role == root {
		t.run.Fail(err)
		err = t.run.end(t)
	}
	t.node.SetErr(err)
	t.node.Settle()
}

func (t *task) Call(handle *engine.Task) error { return t.job.Call(handle) }
func (t *task) Release()                       { t.job.Release() }

func (*task) Finish(error) { panic("forkjoin: a worker ran a checking pool's task") }

// Withdraw fails t with err unless it has started, and reports whether it did.
func (t *task) Withdraw(err error) bool {
	if !t.node.Seize(err) {
		return false
	}
	t.node.Settle()
	return true
}

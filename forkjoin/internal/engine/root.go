package engine

import (
	"context"
	"runtime"

	"github.com/magpie/magpie/forkjoin/internal/span"
	"github.com/magpie/magpie/internal/osthread"
)

// Check returns the error that a Run on the pool of ctx would be refused with.
func Check(ctx context.Context) error {
	if err := ContextError(ctx); err != nil {
		return err
	}
	if p, _ := ctx.Value(poolKey{}).(*Pool); p != nil && !admits(p.runs.Load(), func() bool { return p.encloses(ctx) }) {
		return ErrClosed
	}
	return nil
}

// accept sets up n as the root of a run on p, or on the pool of ctx if p is nil.
// If strand is not nil, it times the run.
func accept(ctx context.Context, p *Pool, n *Node, strand *span.Strand) (*Pool, error) {
	if err := ContextError(ctx); err != nil {
		return nil, err
	}
	if p == nil {
		p = poolOf(ctx)
	}
	if !p.acquire(func() bool { return p.encloses(ctx) }) {
		return nil, ErrClosed
	}
	if strand != nil {
		n.extra().strand = strand
	}
	p.start(ctx, n, strand != nil)
	return p, nil
}

// Run runs the new node n as a root, and returns its error. If strand is not
// nil, it times the run.
func Run(ctx context.Context, p *Pool, n *Node, body Body, pc uintptr, strand *span.Strand) error {
	n.body, n.pc, n.kind = body, pc, rootKind
	runtime.LockOSThread()
	th, id := identify()
	t := th.task()
	if t == nil {
		return runOutside(ctx, p, n, strand, th == nil, id)
	}
	runtime.UnlockOSThread()

	self := t.self()
	if s := self.strand(); s != nil && strand == nil {
		strand = s.Call(pc)
	}
	p, err := accept(ctx, p, n, strand)
	if err != nil {
		return err
	}
	defer t.restoreLabels(ctx)
	n.parent.Store(self)
	if p != t.w.pool {
		p.submit(n)
	}
	t.awaitRun(n)
	return n.err
}

// awaitRun waits for t's nested run n, even if an errand calls runtime.Goexit
// meanwhile. A wait for a child, with no context, cannot fail.
func (t *Task) awaitRun(n *Node) {
	defer func() {
		if !n.Settled() {
			t.awaitRun(n)
		}
	}()
	t.wait(context.Background(), n)
}

// runOutside is Run for a caller that is not a task. The caller is locked to
// the OS thread with the given id. It may become a worker unless it is one
// already, running a hook.
func runOutside(ctx context.Context, p *Pool, n *Node, strand *span.Strand, mayEnter bool, id int64) error {
	p, err := accept(ctx, p, n, strand)
	if err != nil {
		runtime.UnlockOSThread()
		return err
	}
	defer (*Task)(nil).restoreLabels(ctx)

	// An Unlocked pool takes no guests: handing over is quicker than learning
	// the caller's goroutine id.
	if mayEnter && !p.group.unlocked && osthread.Acquire(1) {
		if w := p.enter(false); w != nil {
			defer unlockThread()
			w.host(n, id)
			return n.err
		}
		osthread.Release(1)
	}
	runtime.UnlockOSThread()
	p.submit(n)
	n.block(context.Background())
	return n.err
}

// host runs the root n on the calling goroutine, which has borrowed w.
func (w *Worker) host(n *Node, id int64) {
	defer w.depart()
	if !osthread.HasID {
		id = threadID(false)
	}
	w.thread = &w.guest
	w.guest.register(w, id)
	defer w.guest.unregister()
	n.claim()
	w.Serve(n)
}

// depart returns a borrowed worker.
func (w *Worker) depart() {
	w.show(0)
	w.thread = &w.own
	w.sched.Leave()
}

// Async starts the new node n as the root of a run that nobody need wait for.
func Async(ctx context.Context, p *Pool, n *Node, body Body, pc uintptr) error {
	n.body, n.pc, n.kind = body, pc, rootKind
	p, err := accept(ctx, p, n, forkStrand(ctx, pc))
	if err == nil {
		p.submit(n)
	}
	return err
}

// forkStrand returns a strand for detached work, if a measured task is starting
// it with its own context.
func forkStrand(ctx context.Context, pc uintptr) *span.Strand {
	if ctx == nil {
		return nil
	}
	if r, _ := ctx.Value(runKey{}).(*run); r == nil || !r.measured {
		return nil
	}
	if t := currentTask(); t != nil {
		if s := t.self().strand(); s != nil {
			return s.Fork(pc)
		}
	}
	return nil
}

// submit queues the ready root n for p's workers.
func (p *Pool) submit(n *Node) {
	p.queue.push(n)
	n.watch(n.task.run.ctx, ContextError)
}

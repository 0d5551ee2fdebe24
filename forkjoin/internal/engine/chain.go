package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/span"
)

// A StageBody is the typed part of a stage.
type StageBody interface {
	Body

	// Deadline is that of the Stage.
	Deadline() time.Time

	// Wants reports whether the function is to run, given the input's error.
	Wants(err error) bool

	// Pass takes over the input's value, when the function is not to run.
	Pass()
}

// A Stage is the untyped part of Then and Catch. It becomes a root when its
// input settles, and until then needs no run.
type Stage struct {
	node  *Node
	ctx   context.Context
	pool  *Pool
	outer *run // held until the stage settles
	x     extra
}

// Start sets up the new node n to run body after input. body's Release must
// call the stage's.
func (s *Stage) Start(ctx context.Context, n *Node, body StageBody, pc uintptr, input *Node) error {
	if err := Check(ctx); err != nil {
		return err
	}
	s.node, s.ctx, s.pool, s.outer = n, ctx, poolOf(ctx), holdRun(ctx)
	s.x.group, s.x.strand = &s.pool.group, forkStrand(ctx, pc)
	n.body, n.pc, n.kind = body, pc, rootKind
	n.x.Store(&s.x)
	n.state.Store(pending)
	n.Expires(ctx.Done())
	n.Follow(s, input)
	n.watch(ctx, ContextError)
	return nil
}

// Release gives up the stage's hold on its context.
func (s *Stage) Release() { s.outer.release() }

// Deadline returns the stage's deadline, or zero.
func (s *Stage) Deadline() time.Time {
	deadline, _ := s.ctx.Deadline()
	return deadline
}

// Notify queues the stage, or passes the input's result on without a worker.
func (s *Stage) Notify(input *Node) *Node {
	n, p := s.node, s.pool
	if !n.state.CompareAndSwap(pending, claimed) {
		return nil
	}
	if s.x.strand != nil {
		s.x.strand.Join(input.strand())
	}
	if n.err = ContextError(s.ctx); n.err != nil {
		return n
	}
	if body := n.body.(StageBody); !body.Wants(input.err) {
		body.Pass()
		n.err = input.err
		return n
	}
	if !p.acquire(func() bool { return true }) { // it was made before any Close
		n.err = ErrClosed
		return n
	}
	p.start(s.ctx, n, s.x.strand != nil)
	n.state.Store(ready)
	p.queue.push(n)
	n.Poke()
	if err := ContextError(s.ctx); err != nil && n.take() {
		// The watch came while the node was claimed, and did nothing.
		n.task.run.Fail(err)
		n.err = n.task.run.end()
		p.release()
		return n
	}
	return nil
}

// A combination is All or Any.
type combination struct {
	node   *Node
	inputs []*Node
	left   atomic.Int64
	store  func(winner int)
}

// All sets up the new node n to settle when every input has, with the first
// error in their order. If there is none, store is called first.
func All(n *Node, inputs []*Node, store func()) {
	combine(n, allKind, inputs, func(int) { store() })
}

// Any sets up the new node n to settle with the first input that succeeds,
// whose index it passes to store, or else with all their errors.
func Any(n *Node, inputs []*Node, store func(winner int)) {
	combine(n, outsideKind, inputs, store)
}

func combine(n *Node, k kind, inputs []*Node, store func(int)) {
	n.kind = k
	n.state.Store(pending)
	c := &combination{node: n, inputs: inputs, store: store}
	c.left.Store(int64(len(inputs)))
	n.Follow(c, inputs...)
}

func (c *combination) Notify(input *Node) *Node {
	n := c.node
	if n.kind != allKind && input.err == nil {
		if !n.Seize(nil) {
			return nil
		}
		c.store(slices.Index(c.inputs, input))
		n.extra().strand = input.strand()
		return n
	}
	if c.left.Add(-1) > 0 {
		return nil
	}
	var errs []error
	var longest *span.Strand
	for _, in := range c.inputs {
		longest = span.Longer(longest, in.strand())
		if in.err != nil {
			errs = append(errs, in.err)
		}
	}
	n.Seize(nil)
	n.extra().strand = longest
	switch {
	case errs == nil:
		c.store(0)
	case n.kind == allKind:
		n.err = errs[0]
	default:
		n.err = errors.Join(errs...)
	}
	return n
}

package jobs

import (
	"github.com/magpie/magpie/bench/internal/forms"
	"github.com/magpie/magpie/forkjoin"
)

// This file has the recursions behind ShouldSplit. Each is written out as a
// function, as a closure and as a method, because the compiler treats the three
// differently: a body that they shared would measure one form three times.

// A step is one call of a recursion.
type step[In, Out any] = func(*forkjoin.Task, In) Out

// A receiver has the methods. It has a size, so that a method value allocates.
type receiver struct{ _ int }

func guardedFibs() forms.Funcs[step[int, int]] {
	var fib step[int, int]
	fib = func(t *forkjoin.Task, n int) int {
		if n < 2 {
			return n
		}
		if !t.ShouldSplit() {
			return fib(t, n-1) + fib(t, n-2)
		}
		return add(forkjoin.Split(t, fib, n-1, n-2))
	}
	return forms.Funcs[step[int, int]]{fibGuarded, fib, new(receiver).fib}
}

func fibGuarded(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	if !t.ShouldSplit() {
		return fibGuarded(t, n-1) + fibGuarded(t, n-2)
	}
	return add(forkjoin.Split(t, fibGuarded, n-1, n-2))
}

func (r *receiver) fib(t *forkjoin.Task, n int) int {
	if n < 2 {
		return n
	}
	if !t.ShouldSplit() {
		return r.fib(t, n-1) + r.fib(t, n-2)
	}
	return add(forkjoin.Split(t, r.fib, n-1, n-2))
}

func add[T int | int64 | uint64](a, b T) T { return a + b }

func guardedSums() forms.Funcs[step[*treeNode, uint64]] {
	var sum step[*treeNode, uint64]
	sum = func(t *forkjoin.Task, n *treeNode) uint64 {
		if n.left == nil {
			return n.value
		}
		if !t.ShouldSplit() {
			return n.value + sum(t, n.left) + sum(t, n.right)
		}
		return n.value + add(forkjoin.Split(t, sum, n.left, n.right))
	}
	return forms.Funcs[step[*treeNode, uint64]]{sumGuarded, sum, new(receiver).sum}
}

func sumGuarded(t *forkjoin.Task, n *treeNode) uint64 {
	if n.left == nil {
		return n.value
	}
	if !t.ShouldSplit() {
		return n.value + sumGuarded(t, n.left) + sumGuarded(t, n.right)
	}
	return n.value + add(forkjoin.Split(t, sumGuarded, n.left, n.right))
}

func (r *receiver) sum(t *forkjoin.Task, n *treeNode) uint64 {
	if n.left == nil {
		return n.value
	}
	if !t.ShouldSplit() {
		return n.value + r.sum(t, n.left) + r.sum(t, n.right)
	}
	return n.value + add(forkjoin.Split(t, r.sum, n.left, n.right))
}

func guardedSkynets() forms.Funcs[step[skynetNode, int64]] {
	var skynet step[skynetNode, int64]
	skynet = func(t *forkjoin.Task, n skynetNode) (sum int64) {
		if n.leaves == 1 {
			return n.first
		}
		if t.ShouldSplit() {
			return n.fanOut(t, skynet, 0, 10)
		}
		for i := range 10 {
			sum += skynet(t, n.child(i))
		}
		return sum
	}
	return forms.Funcs[step[skynetNode, int64]]{skynetGuarded, skynet, new(receiver).skynet}
}

func skynetGuarded(t *forkjoin.Task, n skynetNode) (sum int64) {
	if n.leaves == 1 {
		return n.first
	}
	if t.ShouldSplit() {
		return n.fanOut(t, skynetGuarded, 0, 10)
	}
	for i := range 10 {
		sum += skynetGuarded(t, n.child(i))
	}
	return sum
}

func (r *receiver) skynet(t *forkjoin.Task, n skynetNode) (sum int64) {
	if n.leaves == 1 {
		return n.first
	}
	if t.ShouldSplit() {
		return n.fanOut(t, r.skynet, 0, 10)
	}
	for i := range 10 {
		sum += r.skynet(t, n.child(i))
	}
	return sum
}

// fanOut adds up visit over n's children from lo up to hi, each a branch.
func (n skynetNode) fanOut(t *forkjoin.Task, visit step[skynetNode, int64], lo, hi int) int64 {
	if hi-lo == 1 {
		return visit(t, n.child(lo))
	}
	half := func(t *forkjoin.Task, r [2]int) int64 { return n.fanOut(t, visit, r[0], r[1]) }
	mid := (lo + hi) / 2
	return add(forkjoin.Split(t, half, [2]int{lo, mid}, [2]int{mid, hi}))
}

func guardedQueens() forms.Funcs[step[board, uint64]] {
	var queens step[board, uint64]
	queens = func(t *forkjoin.Task, b board) uint64 {
		if t.ShouldSplit() && b.hasChoice() {
			return b.split(t, queens)
		}
		count := b.solved()
		for tries := b.tries; tries != 0; tries &= tries - 1 {
			count += queens(t, b.place(tries&-tries))
		}
		return count
	}
	return forms.Funcs[step[board, uint64]]{queensGuarded, queens, new(receiver).queens}
}

func queensGuarded(t *forkjoin.Task, b board) uint64 {
	if t.ShouldSplit() && b.hasChoice() {
		return b.split(t, queensGuarded)
	}
	count := b.solved()
	for tries := b.tries; tries != 0; tries &= tries - 1 {
		count += queensGuarded(t, b.place(tries&-tries))
	}
	return count
}

func (r *receiver) queens(t *forkjoin.Task, b board) uint64 {
	if t.ShouldSplit() && b.hasChoice() {
		return b.split(t, r.queens)
	}
	count := b.solved()
	for tries := b.tries; tries != 0; tries &= tries - 1 {
		count += r.queens(t, b.place(tries&-tries))
	}
	return count
}

func (b board) hasChoice() bool { return b.tries&(b.tries-1) != 0 }

func (b board) split(t *forkjoin.Task, search step[board, uint64]) uint64 {
	first, rest := b.choices()
	return add(forkjoin.Split(t, search, first, rest))
}

// GuardedVisits are VisitCount behind ShouldSplit. They are for slow leaves,
// beside which the form of the serial calls is lost, so they share their body.
func GuardedVisits() forms.Funcs[step[Span, int]] {
	var visit step[Span, int]
	visit = func(t *forkjoin.Task, s Span) int { return s.visitBy(t, visit) }
	return forms.Funcs[step[Span, int]]{visitGuarded, visit, new(receiver).visit}
}

func visitGuarded(t *forkjoin.Task, s Span) int { return s.visitBy(t, visitGuarded) }

func (r *receiver) visit(t *forkjoin.Task, s Span) int { return s.visitBy(t, r.visit) }

func (s Span) visitBy(t *forkjoin.Task, visit step[Span, int]) int {
	if s.hi-s.lo == 1 {
		s.leaf(s.lo)
		return 1
	}
	a, b := s.halves()
	if !t.ShouldSplit() {
		return visit(t, a) + visit(t, b)
	}
	return add(forkjoin.Split(t, visit, a, b))
}

package control

import (
	"context"
	"iter"
)

// This file is the forms that a loop takes. Each needs a task's scope.

// Share does the iterations below n, by calling work once for each member.
func Share(sc Scope, n int, work func(Scope, *Cursor)) { share(sc, n, false, workFunc(work)) }

// ShareWork is Share for a caller that would rather not allocate a closure.
func ShareWork(sc Scope, n int, work Work) { share(sc, n, false, work) }

type workFunc func(Scope, *Cursor)

func (fn workFunc) Serve(sc Scope, c *Cursor) { fn(sc, c) }

// Each calls body for every index below n, and fails the run if it fails.
func Each(sc Scope, n int, body func(i int) error) { share(sc, n, false, Singly(body)) }

// EachInOrder is Each, but starts the calls in order. Only while they return within
// a microsecond or so does a member take several at a time.
func EachInOrder(sc Scope, n int, body func(i int) error) {
	if !sc.Measured() {
		share(sc, n, true, inOrder(body))
		return
	}
	// The hands of a deal may run one after another, and n may be endless.
	for start, length := range Windows(sc, n) {
		share(sc, length, true, inOrder(func(i int) error { return body(start + i) }))
	}
}

// EachBlock cuts the indexes below n into blocks of the given size, the last
// perhaps shorter, and calls body with the number and bounds of each.
func EachBlock(sc Scope, n, size int, body func(b, lo, hi int)) {
	Each(sc, CeilDiv(n, size), func(b int) error {
		lo := b * size
		body(b, lo, lo+min(size, n-lo))
		return nil
	})
}

// Windows cuts the indexes below n into windows of doubling length, and yields
// the start and length of each, until the scope stops.
func Windows(sc Scope, n int) iter.Seq2[int, int] {
	return func(yield func(start, length int) bool) {
		for start := 0; start < n && !sc.Stopped(); {
			length := min(max(start, sc.Width()*PiecesPerWorker), n-start)
			if !yield(start, length) {
				return
			}
			start += length
		}
	}
}

// Singly is the [Work] of calling a function for one index at a time.
type Singly func(i int) error

func (body Singly) Serve(sc Scope, c *Cursor) {
	for t := sc.Task; t.Err() == nil; {
		i, ok := c.One()
		if !ok {
			if i, ok = c.Retry(t, i); !ok {
				return
			}
		}
		if err := body(i); err != nil {
			t.Fail(err)
		}
	}
}

// inOrder is Singly for a cursor that is often empty, where One would be wasted.
type inOrder func(i int) error

func (body inOrder) Serve(sc Scope, c *Cursor) {
	for i := range c.Indexes(sc.Task) {
		if err := body(i); err != nil {
			sc.Task.Fail(err)
		}
	}
}

// Ranges is the [Work] of calling a function for a range at a time.
type Ranges func(lo, hi int) error

func (body Ranges) Serve(sc Scope, c *Cursor) {
	for lo, hi := c.Span(sc.Task); lo < hi; lo, hi = c.Span(sc.Task) {
		if err := body(lo, hi); err != nil {
			sc.Task.Fail(err)
		}
	}
}

// A Loop is a [Call] that is just one loop.
type Loop struct {
	call Call
	work Work
}

// Run does the iterations below n in a run, as [Call.Run] does.
func (l *Loop) Run(ctx context.Context, user any, n int, work Work) error {
	l.work = work
	return l.call.Run(ctx, user, n, (*loopBody)(l))
}

type loopBody Loop

func (l *loopBody) Compute(sc Scope) { share(sc, l.call.size, false, l.work) }

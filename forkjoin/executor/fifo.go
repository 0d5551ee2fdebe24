package executor

import "weak"

// chunkSize trades the memory of an empty queue against allocations in a
// growing one. With its links, a chunk of tasks just fills a 8 KB allocation.
const chunkSize = 255

// A fifo is a double-ended queue made of chunks, so that it never copies and
// gives memory back as it drains.
type fifo[T any] struct {
	front, back *chunk[T]
	head, tail  int // the entries are front.entries[head:] ... back.entries[:tail]
	spare       *chunk[T]
	drained     weak.Pointer[chunk[T]] // more spares, linked by next, until a collection
}

type chunk[T any] struct {
	prev, next *chunk[T]
	entries    [chunkSize]T
}

func (q *fifo[T]) push(en T) {
	if q.back == nil || q.tail == chunkSize {
		q.extend()
	}
	q.back.entries[q.tail] = en
	q.tail++
}

func (q *fifo[T]) extend() {
	c := q.spare
	if q.spare = nil; c == nil {
		if c = q.drained.Value(); c == nil {
			c = new(chunk[T])
		}
		q.drained, c.next = weak.Make(c.next), nil
	}
	if c.prev = q.back; c.prev == nil {
		q.front = c
	} else {
		c.prev.next = c
	}
	q.back, q.tail = c, 0
}

// recycle keeps the empty chunk c for extend.
func (q *fifo[T]) recycle(c *chunk[T]) {
	if q.spare == nil {
		q.spare = c
	} else {
		c.next, q.drained = q.drained.Value(), weak.Make(c)
	}
}

// peek returns the oldest entry. The queue must not be empty.
func (q *fifo[T]) peek() *T { return &q.front.entries[q.head] }

// peekBack returns the newest entry. The queue must not be empty.
func (q *fifo[T]) peekBack() *T { return &q.back.entries[q.tail-1] }

// popFront removes the oldest entry. The queue must not be empty.
func (q *fifo[T]) popFront() (en T) {
	c := q.front
	en, c.entries[q.head] = c.entries[q.head], en
	if q.head++; c == q.back && q.head == q.tail {
		q.head, q.tail = 0, 0
	} else if q.head == chunkSize {
		q.front, q.head = c.next, 0
		c.next, q.front.prev = nil, nil
		q.recycle(c)
	}
	return en
}

// popBack removes the newest entry. The queue must not be empty.
func (q *fifo[T]) popBack() (en T) {
	c := q.back
	q.tail--
	en, c.entries[q.tail] = c.entries[q.tail], en
	if c == q.front && q.head == q.tail {
		q.head, q.tail = 0, 0
	} else if q.tail == 0 {
		q.back, q.tail = c.prev, chunkSize
		c.prev, q.back.next = nil, nil
		q.recycle(c)
	}
	return en
}

package executor

// chunkSize trades the memory of an empty queue against allocations in a
// growing one. With its links, a chunk of tasks just fills a 8 KB allocation.
const chunkSize = 255

// A fifo is a double-ended queue made of chunks, so that it never copies and
// gives memory back as it drains.
type fifo[T any] struct {
	front, back *chunk[T]
	head, tail  int // the entries are front.entries[head:] ... back.entries[:tail]
	spare       *chunk[T]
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
		c = new(chunk[T])
	}
	if c.prev = q.back; c.prev == nil {
		q.front = c
	} else {
		c.prev.next = c
	}
	q.back, q.tail = c, 0
}

// peek returns the oldest entry. The queue must not be empty.
func (q *fifo[T]) peek() *T { return &q.front.entries[q.head] }

// popFront removes the oldest entry. The queue must not be empty.
func (q *fifo[T]) popFront() (en T) {
	c := q.front
	en, c.entries[q.head] = c.entries[q.head], en
	if q.head++; c == q.back && q.head == q.tail {
		q.head, q.tail = 0, 0
	} else if q.head == chunkSize {
		q.front, q.head, q.spare = c.next, 0, c
		c.next, q.front.prev = nil, nil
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
		q.back, q.tail, q.spare = c.prev, chunkSize, c
		c.prev, q.back.next = nil, nil
	}
	return en
}

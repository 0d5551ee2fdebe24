package executor

import "context"

// An entry is a task in a backlog. The commonest kind, from Execute with
// context.Background and no options, is only its function, and so needs no
// allocation.
type entry struct {
	fn    func(context.Context)
	task  *task // if fn is nil
	since stamp
}

// gone reports whether the entry's task has been taken out of turn, or the
// entry is a hole.
func (en *entry) gone() bool {
	return en.fn == nil && (en.task == nil || en.task.place >= running)
}

// A backlog is a queue of entries. A task that is cancelled, or run by its
// waiter, leaves its entry behind to be skipped or swept.
type backlog struct {
	live, dead   int
	fifo         fifo[entry]
	heap         heap
	lifo, ranked bool
}

// push adds en. In a ranked backlog, the lowest rank leaves first.
func (b *backlog) push(en entry, rank int64) {
	b.live++
	if b.ranked {
		b.heap.push(en, rank)
	} else {
		b.fifo.push(en)
	}
}

// pop removes the next entry, or if oldest is set the one that came first.
// The backlog must not be empty.
func (b *backlog) pop(oldest bool) (en entry) {
	switch {
	case b.ranked && oldest:
		en = b.heap.oldest().take()
		b.dead++
	case b.ranked:
		en = b.heap.least().take()
		b.dead++
	case b.lifo && !oldest:
		for en = b.fifo.popBack(); en.gone(); en = b.fifo.popBack() {
			b.dead--
		}
	default:
		b.oldest()
		en = b.fifo.popFront()
	}
	if en.task != nil {
		en.task.place = popped
	}
	b.live--
	b.sweep()
	return en
}

// oldest returns the entry that came first. The backlog must not be empty.
func (b *backlog) oldest() *entry {
	if b.ranked {
		return &b.heap.oldest().entry
	}
	for ; b.fifo.peek().gone(); b.dead-- {
		b.fifo.popFront()
	}
	return b.fifo.peek()
}

// first returns the lowest rank in a ranked backlog that is not empty.
func (b *backlog) first() int64 { return b.heap.least().rank }

// abandon counts one entry as gone.
func (b *backlog) abandon() {
	b.live--
	b.dead++
	b.sweep()
}

// sweep drops the entries that are gone, once they are the majority.
func (b *backlog) sweep() {
	if b.dead > b.live {
		b.compact()
	}
}

func (b *backlog) compact() {
	if b.ranked {
		b.heap.compact()
	} else {
		for range b.live + b.dead {
			if en := b.fifo.popFront(); !en.gone() {
				b.fifo.push(en)
			}
		}
	}
	b.dead = 0
}

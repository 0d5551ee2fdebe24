package executor

import (
	"context"

	"github.com/magpie/magpie/forkjoin/internal/scope"
)

// An entry is a task in a backlog. One from Execute with no options has no future
// and nothing to tell it apart, so it is only a call, and needs no allocation.
type entry struct {
	fn    func(context.Context) // of a call
	task  *task                 // if fn is nil
	ctx   *scope.Lasting
	since stamp
}

// gone reports whether the entry has been taken out of turn, or is a hole.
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
		for en = b.fifo.popBack(); b.dead > 0 && en.gone(); en = b.fifo.popBack() {
			b.dead--
		}
	default:
		for en = b.fifo.popFront(); b.dead > 0 && en.gone(); en = b.fifo.popFront() {
			b.dead--
		}
	}
	if en.task != nil {
		en.task.place = popped
	}
	b.live--
	b.sweep()
	return en
}

// next returns the entry that pop(false) would look at first, which may be gone.
// The backlog must not be empty.
func (b *backlog) next() *entry {
	switch {
	case b.ranked:
		return &b.heap.least().entry
	case b.lifo:
		return b.fifo.peekBack()
	}
	return b.fifo.peek()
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

// abandon counts an entry as gone.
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

package main

import (
	"reflect"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/explore/sim"
)

// The smallest ring has 2 slots here.
var dequeScenarios = []scenario{
	// The owner and two thieves race for the last two items, and then for one
	// that takes a slot of theirs.
	{"deque-last-item", 3, func() {
		d := newLedger(2)
		go d.steal()
		go d.steal()
		sim.Yield()
		d.pop()
		d.push(1)
		d.pop()
		d.check()
	}},

	// The ring wraps, and grows to 4 and 8, under two thieves.
	{"deque-grow", 2, func() {
		d := newLedger(2)
		go d.steal()
		go d.steal()
		sim.Yield()
		d.push(3)
		d.pop()
		d.check()
	}},

	// A ring of 16 shrinks under a thief, at a Pop or at a Push.
	{"deque-shrink", 3, func() {
		d := newLedger(9)
		sim.Fixed(func() {
			for range 7 {
				d.steal()
			}
		})
		go func() {
			d.steal()
			d.steal()
		}()
		if sim.Choose(2) == 0 {
			d.pop()
		}
		d.push(2)
		d.pop()
		d.check()
	}},

	// There are items enough for everyone, so no call may come back empty.
	{"deque-never-empty", 3, func() {
		d := newLedger(2)
		for range 2 {
			go func() { sim.Assert(d.steal(), "Steal returned nil from a deque with items") }()
		}
		d.push(1)
		sim.Assert(d.pop(), "Pop returned nil from a deque with items")
		d.check()
	}},

	// A thief empties the deque as its last item makes the ring grow. A worker that is
	// told of items that it cannot steal never parks.
	{"deque-len", 3, func() {
		d := newLedger(2)
		go func() {
			for d.steal() {
			}
			sim.Assert(d.Len() <= 1, "Len counts stolen items")
		}()
		d.push(1)
		d.check()
	}},

	// A thief takes only what it has accepted, while the owner replaces items.
	{"deque-steal-if", 4, func() {
		d := newLedger(1)
		go d.steal()
		go func() {
			id := d.StealIf(func(id *int) bool { return *id != 1 })
			sim.Assert(id == nil || *id != 1, "StealIf took an item that it had refused")
			d.took(id)
		}()
		d.pop()
		d.push(2)
		d.check()
	}},
}

// A ledger is a deque of the ids from 0 up, with a record of those taken.
type ledger struct {
	deque.Deque[int]
	taken tally
	mine  []int // pushed and not popped
}

func newLedger(items int) *ledger {
	d := new(ledger)
	d.push(items)
	return d
}

func (d *ledger) push(items int) {
	for range items {
		id := len(d.taken)
		d.taken, d.mine = append(d.taken, 0), append(d.mine, id)
		d.Push(&id)
	}
}

func (d *ledger) took(id *int) bool {
	if id != nil {
		d.taken[*id]++
		sim.Assert(d.taken[*id] == 1, "%d was taken twice", *id)
	}
	return id != nil
}

func (d *ledger) steal() bool { return d.took(d.Steal()) }

func (d *ledger) pop() bool {
	id := d.Pop()
	if id != nil {
		last := len(d.mine) - 1
		sim.Assert(*id == d.mine[last], "Pop took %d, when the newest was %d", *id, d.mine[last])
		d.mine = d.mine[:last]
	}
	return d.took(id)
}

// check waits for the thieves and empties the deque.
func (d *ledger) check() {
	sim.Quiesce()
	for d.pop() {
	}
	d.taken.once("taken")
	sim.Assert(d.Len() == 0, "Len of an empty deque is not 0")
	sim.Assert(!holdsItem(reflect.ValueOf(&d.Deque)), "the deque still holds an item that was taken")
}

// holdsItem reports whether an *int can be reached from v.
func holdsItem(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && (v.Elem().Kind() == reflect.Int || holdsItem(v.Elem()))
	case reflect.Struct:
		for i := range v.NumField() {
			if holdsItem(v.Field(i)) {
				return true
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if holdsItem(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

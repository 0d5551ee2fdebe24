package scheduler

import (
	"iter"
	"math/bits"
	"sync/atomic"
)

const groupSize = 64

// nearGroups hold every worker but the stand-ins of a pool in which thousands of tasks block.
const nearGroups = 16

// A table finds workers by index. Thieves read one mask for each 64 workers
// and visit only those that may have jobs, so parked and blocked workers cost
// them next to nothing.
type table[J any] struct {
	groups atomic.Pointer[[]*group[J]] // written under Scheduler.mu
	full   int                         // so many groups at the front are; guarded by Scheduler.mu

	// far is at least the number of bits that are set in the masks beyond nearGroups. While
	// it is 0, nobody reads those.
	far atomic.Int32
}

type group[J any] struct {
	// mask has a bit for each worker whose deque may hold jobs. The owner sets
	// it before it signals, and clears it only when the deque is empty.
	mask    atomic.Uint64
	workers [groupSize]atomic.Pointer[Worker[J]] // written under Scheduler.mu
	used    uint64                               // the non-nil workers; guarded by Scheduler.mu
}

func (w *Worker[J]) bit() uint64 { return 1 << (uint(w.index) % groupSize) }

func (t *table[J]) load() []*group[J] {
	if p := t.groups.Load(); p != nil {
		return *p
	}
	return nil
}

// add gives w the smallest free index and then a Runner, and lists it.
func (t *table[J]) add(w *Worker[J], newRunner func(*Worker[J]) Runner[J]) {
	groups := t.load()
	for t.full < len(groups) && ^groups[t.full].used == 0 {
		t.full++
	}
	i := t.full
	if i == len(groups) {
		grown := append(groups, new(group[J]))
		t.groups.Store(&grown)
		groups = grown
	}
	w.group = groups[i]
	w.index = i*groupSize + bits.TrailingZeros64(^w.group.used)
	w.group.used |= w.bit()
	w.runner = newRunner(w)
	w.group.workers[w.index%groupSize].Store(w)
}

func (t *table[J]) remove(w *Worker[J]) {
	w.group.used &^= w.bit()
	t.unmark(w)
	w.group.workers[w.index%groupSize].Store(nil)
	t.full = min(t.full, w.index/groupSize)

	// Drop the empty groups at the end, but for one. Readers may still have the longer slice.
	groups := t.load()
	n := len(groups)
	for n > 1 && groups[n-1].used|groups[n-2].used == 0 {
		n--
	}
	if n < len(groups) {
		shrunk := groups[:n:n]
		t.groups.Store(&shrunk)
	}
}

// mark sets w's bit in its group's mask, and unmark clears it.
func (t *table[J]) mark(w *Worker[J]) {
	far := w.index >= nearGroups*groupSize
	if far {
		t.far.Add(1)
	}
	if w.group.mask.Or(w.bit())&w.bit() != 0 && far {
		t.far.Add(-1)
	}
}

func (t *table[J]) unmark(w *Worker[J]) {
	if w.group.mask.And(^w.bit())&w.bit() != 0 && w.index >= nearGroups*groupSize {
		t.far.Add(-1)
	}
}

// all yields every worker, in order of index.
func (t *table[J]) all() iter.Seq[*Worker[J]] {
	return func(yield func(*Worker[J]) bool) {
		for _, g := range t.load() {
			for i := range g.workers {
				if w := g.workers[i].Load(); w != nil && !yield(w) {
					return
				}
			}
		}
	}
}

// near returns the groups whose masks are worth reading.
func (t *table[J]) near() []*group[J] {
	groups := t.load()
	if len(groups) > nearGroups && t.far.Load() == 0 {
		return groups[:nearGroups]
	}
	return groups
}

// stocked yields the workers that may have jobs.
func (t *table[J]) stocked() iter.Seq[*Worker[J]] {
	return func(yield func(*Worker[J]) bool) { scan(t.near(), 0, 1, yield) }
}

// sample yields the workers that may have jobs, from a start chosen by seed. If there are
// many more than n, it yields about n from all over the table: neighbours were woken
// together, and tend to run dry together.
func (t *table[J]) sample(seed uint32, n int) iter.Seq[*Worker[J]] {
	return func(yield func(*Worker[J]) bool) {
		groups, marked := t.near(), 0
		for _, g := range groups {
			marked += bits.OnesCount64(g.mask.Load())
		}
		if marked > 0 {
			scan(groups, seed, max(marked/n, 1), yield)
		}
	}
}

// scan yields the first marked worker of each group, from a start chosen by seed, and
// every step-th after it.
func scan[J any](groups []*group[J], seed uint32, step int, yield func(*Worker[J]) bool) {
	for i := range groups {
		g := groups[(i+int(seed>>16))%len(groups)]
		mask := g.mask.Load()
		if mask == 0 {
			continue
		}
		turn := int(uint16(seed)) % bits.Len64(mask)
		for m, skip := bits.RotateLeft64(mask, -turn), 0; m != 0; m, skip = m&(m-1), skip-1 {
			if skip > 0 {
				continue
			}
			skip = step
			w := g.workers[(bits.TrailingZeros64(m)+turn)%groupSize].Load()
			if w != nil && !yield(w) {
				return
			}
		}
	}
}

// anyStocked reports whether some worker is publishing jobs, even if it has none now.
func (t *table[J]) anyStocked() bool {
	for range t.stocked() {
		return true
	}
	return false
}

// at returns the worker with the given index, or nil.
func (t *table[J]) at(index int) *Worker[J] {
	if groups := t.load(); index >= 0 && index < len(groups)*groupSize {
		return groups[index/groupSize].workers[index%groupSize].Load()
	}
	return nil
}

package keyed

import (
	"context"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A shortFold combines the values of a short input as a reducer would, but in one
// table and one pass. A key's values in its first block go straight to its total, and
// those in a later block are held apart until that block is over.
type shortFold[K comparable, V any] struct {
	scratch[K, V]
	hasher  hasher[K]
	combine func(V, V) V

	block, end int       // the current block, and the index at which it ends
	older      uint32    // the keys that appeared before it
	held       []held[V] // by number
}

// A held value is a key's total in one block, which is not 0 unless there is none.
type held[V any] struct {
	value V
	block uint8
}

func reduceShort[E any, K comparable, V any](ctx context.Context, s []E, pair func(E) (K, V), combine func(V, V) V) ([]K, []V, error) {
	size := max(control.CeilDiv(len(s), shortBlocks), 2)
	f := shortFold[K, V]{hasher: newHasher[K](), combine: combine, end: size}
	done, finished := 0, false
	err := control.OnCaller(ctx, func(sc control.Scope) {
		done = control.WhileQuick(sc, len(s), func(lo, hi int) { foldShort(&f, s[lo:hi], lo, size, pair) })
		finished = done == len(s) && (f.held == nil || control.WhileQuick(sc, len(f.held), f.release) == len(f.held))
	})
	if err == nil && !finished {
		// The run gets copies, so that a quick call keeps these on the stack.
		shared, done := f, done
		err = control.RunSized(ctx, pair, len(s), func(sc control.Scope) { foldSlowly(sc, &shared, s, done, size, pair) })
		f = shared
	}
	return slices.Clip(f.table.keys), slices.Clip(f.values), err
}

// foldShort adds a batch, which starts at the given index.
func foldShort[E any, K comparable, V any](f *shortFold[K, V], s []E, start, size int, pair func(E) (K, V)) {
	var keys [control.KeyBatch]K
	var values [control.KeyBatch]V
	var ids [control.KeyBatch]uint32
	for i, e := range s {
		keys[i], values[i] = pair(e)
	}
	f.hasher.hash(ids[:], keys[:len(s)])
	f.table.number(ids[:], keys[:len(s)], ids[:])
	seen := uint32(len(f.values))
	totals, combine := f.extend(), f.combine
	for i, id := range ids[:len(s)] {
		if start+i == f.end {
			f.block, f.end, f.older = f.block+1, f.end+size, seen
		}
		switch {
		case id == seen:
			totals[id] = values[i]
			seen++
		case id >= f.older:
			totals[id] = combine(totals[id], values[i])
		default:
			if int(id) >= len(f.held) {
				f.held = append(f.held, make([]held[V], len(totals)-len(f.held))...)
			}
			h := &f.held[id]
			if int(h.block) == f.block {
				h.value = combine(h.value, values[i])
				continue
			}
			if h.block != 0 {
				totals[id] = combine(totals[id], h.value)
			}
			*h = held[V]{values[i], uint8(f.block)}
		}
	}
}

// release adds to their totals the values held for some keys.
func (f *shortFold[K, V]) release(lo, hi int) {
	for id := lo; id < hi; id++ {
		if h := &f.held[id]; h.block != 0 {
			f.values[id], h.block = f.combine(f.values[id], h.value), 0
		}
	}
}

// A numbered is a value and the number of its key.
type numbered[V any] struct {
	id    uint32
	value V
}

// laneBits is the logarithm of the most lanes. Each lane has some of the keys, and
// dividing a block by lane changes no result.
const laneBits = 6

// foldSlowly finishes f in a run, from the element at done. It shares out the calls
// of pair one by one, and then gives a reducer all that is yet to be combined.
func foldSlowly[E any, K comparable, V any](sc control.Scope, f *shortFold[K, V], s []E, done, size int, pair func(E) (K, V)) {
	s = s[done:]
	keys, values, ids := make([]K, len(s)), make([]V, len(s)), make([]uint32, len(s))
	control.EachBlock(sc, len(s), 1, func(i, _, _ int) { keys[i], values[i] = pair(s[i]) })
	if sc.Stopped() {
		return
	}
	f.hasher.hash(ids, keys)
	f.table.number(ids, keys, ids)

	shardBits := min(max(bits.Len(uint(len(f.table.keys)-1)), 1), laneBits)
	blocks := make([][]numbered[V], shortBlocks<<shardBits)
	add := func(block, id int, v V) {
		b := &blocks[block<<shardBits+id%(1<<shardBits)]
		*b = append(*b, numbered[V]{uint32(id), v})
	}
	for id, total := range f.values {
		add(f.block*control.Bit(id >= int(f.older)), id, total)
	}
	for id, h := range f.held {
		if h.block != 0 {
			add(int(h.block), id, h.value)
		}
	}
	for i, id := range ids {
		add((done+i)/size, int(id), values[i])
	}

	r := &reducer[numbered[V], uint32, V]{
		pair:    func(x numbered[V]) (uint32, V) { return x.id, x.value },
		combine: f.combine, hasher: hasher[uint32]{method: reversing}, shardBits: shardBits, batch: 1,
	}
	r.reduce(sc, slices.DeleteFunc(blocks, func(b []numbered[V]) bool { return b == nil }))
	if r.collect(sc); !sc.Stopped() {
		totals := f.extend()
		for i, id := range r.keys {
			totals[id] = r.values[i]
		}
	}
}

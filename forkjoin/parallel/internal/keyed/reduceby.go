package keyed

import (
	"context"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A key's values are combined from left to right in each block, and then the blocks'
// totals from left to right. The blocks depend only on the length of the input.
const (
	// reducedBlocks is the number of blocks in a long input, if their size allows.
	// It bounds the parallelism.
	reducedBlocks = 128

	// A short input has blocks too, which cost it little. Without them, a checking pool
	// could not combine values of one key at once and still give the same result.
	shortBlocks = 3
)

// Reduce is parallel.ReduceBy.
func Reduce[E any, K comparable, V any](ctx context.Context, s []E, pair func(E) (K, V), combine func(V, V) V) (keys []K, values []V, err error) {
	if len(s) < long {
		keys, values, err = reduceShort(ctx, s, pair, combine)
	} else {
		var r reducer[E, K, V]
		err = control.RunSized(ctx, pair, len(s), func(sc control.Scope) {
			r = reducer[E, K, V]{pair: pair, combine: combine, hasher: newHasher[K](), shardBits: shardBitsFor(sc, len(s)), batch: control.KeyBatch}
			r.reduce(sc, slices.Collect(slices.Chunk(s, blockSize(len(s), reducedBlocks))))
			r.collect(sc)
		})
		keys, values = r.keys, r.values
	}
	if err != nil {
		return nil, nil, err
	}
	return keys, values, nil
}

// A reducer is the state of one tally that combines values. It takes steps 1 and 2 for
// a wave of blocks at a time, and between waves keeps only the first entries. So its
// memory follows the keys and the workers, and not the input. The waves have no effect
// on what is combined with what.
type reducer[E any, K comparable, V any] struct {
	pair      func(E) (K, V)
	combine   func(V, V) V
	hasher    hasher[K]
	shardBits int
	batch     int // the elements between looks at the scope

	kept []part[K, V] // the first entries of past waves, each with its key's total so far
	wave []part[K, V]

	blockSpares, shardSpares spares[K, V]

	keys   []K
	values []V
}

// Each wave costs a meeting of the workers, and a visit to all that is kept.
const (
	// A wave has room for waveBlocks full blocks for each worker, and reads up to
	// sparseWave times as many if their parts have been small.
	waveBlocks = 2
	sparseWave = 8

	// It also has room for waveGrowth times the entries that are kept.
	waveGrowth = 6
)

// reduce leaves in r.kept the total of each key. No block is longer than maxBlock.
func (r *reducer[E, K, V]) reduce(sc control.Scope, blocks [][]E) {
	size := 1
	for _, b := range blocks {
		size = max(size, len(b))
	}
	least := waveBlocks * sc.Width() * (maxBlock / size)
	for n := least; len(blocks) > 0 && !sc.Stopped(); {
		if len(blocks) < n+n/2 {
			n = len(blocks)
		}
		r.wave = append(r.wave, make([]part[K, V], max(n-len(r.wave), 0))...)
		wave := r.wave[:n]
		eachWithScratch(sc, n, &r.blockSpares, func(w *scratch[K, V], b int) {
			s := blocks[b]
			w.readBlock(sc, &wave[b], r.shardBits, len(s), r.batch, func(lo, hi int) { r.fold(w, s[lo:hi]) })
		})
		eachWithScratch(sc, 1<<r.shardBits, &r.shardSpares, func(w *scratch[K, V], shard int) { r.merge(sc, w, wave, shard) })

		entries := 0
		for b := range wave {
			entries += len(wave[b].keys)
		}
		blocks = blocks[n:]
		r.keep(sc, wave, len(blocks) == 0)
		visits := 0
		for b := range r.kept {
			visits += len(r.kept[b].keys) + 1<<r.shardBits/8
		}
		sparse := min(size/max(entries/n, 1), sparseWave)
		n = max(least*sparse, min(visits/size*waveGrowth, len(blocks)))
	}
}

// fold is step 1, for a batch.
func (r *reducer[E, K, V]) fold(w *scratch[K, V], s []E) {
	var keys [control.KeyBatch]K
	var values [control.KeyBatch]V
	var ids [control.KeyBatch]uint32
	pair, combine := r.pair, r.combine
	for i, e := range s {
		keys[i], values[i] = pair(e)
	}
	w.number(ids[:], keys[:len(s)], &r.hasher)
	seen := uint32(len(w.values))
	totals := w.extend()
	for i, id := range ids[:len(s)] {
		if id == seen {
			totals[id] = values[i]
			seen++
		} else {
			totals[id] = combine(totals[id], values[i])
		}
	}
}

// merge is step 2, for one shard of a wave. It adds each entry to its key's first.
func (r *reducer[E, K, V]) merge(sc control.Scope, w *scratch[K, V], wave []part[K, V], shard int) {
	for b := range r.kept {
		r.mergePart(w, &r.kept[b], shard)
	}
	for b := 0; b < len(wave) && !sc.Stopped(); b++ {
		r.mergePart(w, &wave[b], shard)
	}
}

func (r *reducer[E, K, V]) mergePart(w *scratch[K, V], p *part[K, V], shard int) {
	lo, hi := p.shard(shard)
	if lo == hi {
		return
	}
	w.ids = slices.Grow(w.ids[:0], hi-lo)[:hi-lo]
	w.table.number(w.ids, p.keys[lo:hi], p.hashes[lo:hi])
	firsts, values, first, combine := w.firsts, p.values[lo:hi], p.first[lo:hi], r.combine
	for i, id := range w.ids {
		if int(id) == len(firsts) {
			firsts, first[i] = append(firsts, &values[i]), true
		} else {
			total := firsts[id]
			*total = combine(*total, values[i])
		}
	}
	w.firsts = firsts
}

// keep adds the first entries of a wave to r.kept. A part that is mostly such entries
// goes with them, and any other is left for the next wave. The last wave goes as it is.
func (r *reducer[E, K, V]) keep(sc control.Scope, wave []part[K, V], last bool) {
	kept := make([]part[K, V], len(wave))
	control.Share(sc, len(wave), func(sc control.Scope, c *control.Cursor) {
		var moved []uint16
		for b := range c.Indexes(sc.Task) {
			p := &wave[b]
			switch p.countFirsts(); {
			case p.firsts == 0:
			case last || p.firsts == len(p.keys):
				kept[b], *p = *p, part[K, V]{}
			case p.firsts > cap(p.keys)/2:
				p.keepFirsts(p, &moved)
				kept[b], *p = *p, part[K, V]{}
			default:
				p.keepFirsts(&kept[b], &moved)
			}
		}
	})
	r.kept = append(r.kept, slices.DeleteFunc(kept, func(p part[K, V]) bool { return p.firsts == 0 })...)
}

// collect is step 3.
func (r *reducer[E, K, V]) collect(sc control.Scope) {
	if sc.Stopped() {
		return
	}
	before := keysBefore(r.kept)
	n := before[len(r.kept)]
	sc.Both(func(control.Scope) { r.keys = make([]K, n) }, func(control.Scope) { r.values = make([]V, n) })
	control.EachBlock(sc, len(r.kept), 1, func(b, _, _ int) {
		copyFirsts(&r.kept[b], r.keys[before[b]:], r.values[before[b]:], func(v V) V { return v })
	})
}

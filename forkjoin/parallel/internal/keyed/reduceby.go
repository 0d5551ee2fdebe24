package keyed

import (
	"context"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Reduce is parallel.ReduceBy.
func Reduce[E any, K comparable, V any](ctx context.Context, s []E, pair func(E) (K, V), combine func(V, V) V) (keys []K, values []V, err error) {
	switch {
	case len(s) < longKeyed:
		keys, values, err = reduceByShort(ctx, s, pair, combine)
	default:
		err = control.Run(ctx, pair, func(sc control.Scope) { keys, values = reduceByLong(sc, s, pair, combine) })
	}
	if err != nil {
		return nil, nil, err
	}
	return keys, values, nil
}

// foldPairs adds the keys of s to w.table, and combines their values into
// w.values. The length of s is at most keyBatch.
func foldPairs[E any, K comparable, V any](w *keyScratch[K, V], h *hasher[K], s []E, pair func(E) (K, V), combine func(V, V) V) {
	var keys [control.KeyBatch]K
	var values [control.KeyBatch]V
	var ids [control.KeyBatch]uint32
	for i, e := range s {
		keys[i], values[i] = pair(e)
	}
	h.hash(ids[:], keys[:len(s)])
	w.table.number(ids[:], keys[:len(s)], ids[:])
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

// reduceByShort combines each key's values from left to right.
func reduceByShort[E any, K comparable, V any](ctx context.Context, s []E, pair func(E) (K, V), combine func(V, V) V) ([]K, []V, error) {
	h := newHasher[K]()
	var w keyScratch[K, V]
	done := 0
	err := control.OnCaller(ctx, func(sc control.Scope) {
		done = control.WhileQuick(sc, len(s), func(lo, hi int) { foldPairs(&w, &h, s[lo:hi], pair, combine) })
	})
	if err == nil && done < len(s) {
		// The run gets copies, so that a quick call keeps these on the stack.
		shared, h, rest := w, h, s[done:]
		err = control.Run(ctx, pair, func(sc control.Scope) { foldSlowPairs(sc, &shared, &h, rest, pair, combine) })
		w = shared
	}
	return slices.Clip(w.table.keys), slices.Clip(w.values), err
}

// foldSlowPairs is foldPairs for any length. It shares out the elements, and
// then the keys.
func foldSlowPairs[E any, K comparable, V any](sc control.Scope, w *keyScratch[K, V], h *hasher[K], s []E, pair func(E) (K, V), combine func(V, V) V) {
	keys, values, ids := make([]K, len(s)), make([]V, len(s)), make([]uint32, len(s))
	control.EachBlock(sc, len(s), 1, func(i, _, _ int) { keys[i], values[i] = pair(s[i]) })
	if sc.Stopped() {
		return
	}
	h.hash(ids, keys)
	w.table.number(ids, keys, ids)
	seen := len(w.values)
	totals := w.extend()
	groups := groupNumbered(values, ids, len(totals))
	control.EachBlock(sc, len(groups), 1, func(id, _, _ int) {
		rest := groups[id]
		if id >= seen {
			totals[id], rest = rest[0], rest[1:]
		}
		for ; len(rest) > 0 && !sc.Stopped(); rest = rest[1:] {
			totals[id] = combine(totals[id], rest[0])
		}
	})
}

// reduceByLong combines each key's values from left to right in each block, and
// then the blocks' totals from left to right.
func reduceByLong[E any, K comparable, V any](sc control.Scope, s []E, pair func(E) (K, V), combine func(V, V) V) ([]K, []V) {
	t := newTally[K, V](len(s))
	t.readBlocks(sc, func(w *keyScratch[K, V], lo, hi int) { foldPairs(w, &t.hasher, s[lo:hi], pair, combine) })
	eachWithScratch(sc, 1<<t.shardBits, func(w *keyScratch[K, V], shard int) {
		for b := 0; b < len(t.parts) && !sc.Stopped(); b++ {
			p := &t.parts[b]
			lo, hi := p.shard(shard)
			for i, id := range p.number(&w.table, lo, hi) {
				if v := &p.values[lo+i]; int(id) == len(w.firsts) {
					w.firsts, p.first[lo+i] = append(w.firsts, v), true
				} else {
					*w.firsts[id] = combine(*w.firsts[id], *v)
				}
			}
		}
	})
	before := t.countFirsts(sc)
	keys, values := make([]K, before[len(t.parts)]), make([]V, before[len(t.parts)])
	control.EachBlock(sc, len(t.parts), 1, func(b, _, _ int) {
		copyFirsts(&t.parts[b], keys[before[b]:before[b+1]], values[before[b]:], func(v V) V { return v })
	})
	return keys, values
}

package keyed

import (
	"context"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Group is parallel.GroupBy.
func Group[E any, K comparable](ctx context.Context, s []E, key func(E) K) (keys []K, groups [][]E, err error) {
	switch {
	case len(s) < longKeyed:
		keys, groups, err = groupShort(ctx, s, key)
	default:
		err = control.Run(ctx, key, func(sc control.Scope) { keys, groups = groupLong(sc, s, key) })
	}
	if err != nil {
		return nil, nil, err
	}
	return keys, groups, nil
}

// numberKeys sets ids[i] to the number in table of the key of s[i]. The length
// of s is at most keyBatch.
func numberKeys[E any, K comparable](ids []uint32, s []E, key func(E) K, h *hasher[K], table *keyTable[K]) {
	var keys [control.KeyBatch]K
	for i, e := range s {
		keys[i] = key(e)
	}
	h.hash(ids, keys[:len(s)])
	table.number(ids, keys[:len(s)], ids)
}

func groupShort[E any, K comparable](ctx context.Context, s []E, key func(E) K) ([]K, [][]E, error) {
	h := newHasher[K]()
	var table keyTable[K]
	ids := make([]uint32, len(s))
	done := 0
	err := control.OnCaller(ctx, func(sc control.Scope) {
		done = control.WhileQuick(sc, len(s), func(lo, hi int) { numberKeys(ids[lo:hi], s[lo:hi], key, &h, &table) })
	})
	if err == nil && done < len(s) {
		// The run gets copies, so that a quick call keeps these on the stack.
		shared, h, rest, ids := table, h, s[done:], ids[done:]
		keys := make([]K, len(rest))
		err = control.Run(ctx, key, func(sc control.Scope) {
			control.EachBlock(sc, len(rest), 1, func(i, _, _ int) { keys[i] = key(rest[i]) })
			if !sc.Stopped() {
				h.hash(ids, keys)
				shared.number(ids, keys, ids)
			}
		})
		table = shared
	}
	if err != nil {
		return nil, nil, err
	}
	return slices.Clip(table.keys), groupNumbered(s, ids, len(table.keys)), nil
}

// groupNumbered returns n groups, having put each s[i] in group ids[i].
func groupNumbered[E any](s []E, ids []uint32, n int) [][]E {
	next := make([]uint32, n)
	for _, id := range ids {
		next[id]++
	}
	groups, out := make([][]E, n), make([]E, len(s))
	at := uint32(0)
	for id, size := range next {
		groups[id], next[id] = out[at:at+size:at+size], at
		at += size
	}
	for i, id := range ids {
		out[next[id]] = s[i]
		next[id]++
	}
	return groups
}

// An extent is the place, in the array that the groups share, of one block's
// elements with one key. That of a key's first entry grows to the whole group.
type extent struct{ at, size int }

func groupLong[E any, K comparable](sc control.Scope, s []E, key func(E) K) ([]K, [][]E) {
	t := newTally[K, extent](len(s))
	numbers := make([]uint16, len(s)) // of each element's key in its block
	t.readBlocks(sc, func(w *keyScratch[K, extent], lo, hi int) {
		var ids [control.KeyBatch]uint32
		numberKeys(ids[:hi-lo], s[lo:hi], key, &t.hasher, &w.table)
		counts := w.extend()
		for i, id := range ids[:hi-lo] {
			numbers[lo+i] = uint16(id)
			counts[id].size++
		}
	})

	// The groups lie shard after shard, and shard i starts at starts[i].
	starts := make([]int, 1<<t.shardBits+1)
	eachWithScratch(sc, 1<<t.shardBits, func(w *keyScratch[K, extent], shard int) { starts[shard+1] = placeShard(t.parts, w, shard) })
	before := t.countFirsts(sc)
	if sc.Stopped() {
		return nil, nil
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}

	// Making an array clears it, which takes long enough to share.
	var out []E
	var keys []K
	var groups [][]E
	sc.Both(
		func(control.Scope) { out = make([]E, len(s)) },
		func(control.Scope) { keys, groups = make([]K, before[len(t.parts)]), make([][]E, before[len(t.parts)]) })

	control.EachBlock(sc, len(s), t.blockSize, func(b, lo, hi int) {
		p := &t.parts[b]
		for shard, start := range starts[:len(starts)-1] {
			for i, end := p.shard(shard); i < end; i++ {
				p.values[i].at += start
			}
		}
		copyFirsts(p, keys[before[b]:before[b+1]], groups[before[b]:], func(g extent) []E {
			return out[g.at : g.at+g.size : g.at+g.size]
		})
		for i, id := range numbers[lo:hi] {
			next := &p.values[p.entries[id]].at
			out[*next] = s[lo+i]
			*next++
		}
	})
	return keys, groups
}

// placeShard lays out the extents of a shard from 0, and returns their end.
func placeShard[K comparable](parts []part[K, extent], w *keyScratch[K, extent], shard int) (end int) {
	for b := range parts {
		p := &parts[b]
		lo, hi := p.shard(shard)
		ids := p.number(&w.table, lo, hi)
		groups := w.extend()
		for i, id := range ids {
			groups[id].size += p.values[lo+i].size
		}
	}
	groups := w.values
	for id := range groups {
		groups[id].at = end
		end += groups[id].size
	}
	seen := uint32(0)
	for b := range parts {
		p := &parts[b]
		for i, hi := p.shard(shard); i < hi; i++ {
			id := p.hashes[i]
			size := p.values[i].size
			p.values[i], p.first[i] = groups[id], id == seen
			groups[id].at += size
			seen += uint32(control.Bit(id == seen))
		}
	}
	return end
}

package keyed

import (
	"context"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Group is parallel.GroupBy.
func Group[E any, K comparable](ctx context.Context, s []E, key func(E) K) (keys []K, groups [][]E, err error) {
	switch {
	case control.Short(ctx, len(s), long):
		keys, groups, err = groupShort(ctx, s, key)
	default:
		err = control.RunSized(ctx, key, len(s), func(sc control.Scope) { keys, groups = groupLong(sc, s, key) })
	}
	if err != nil {
		return nil, nil, err
	}
	return keys, groups, nil
}

// keysOf returns the keys of a batch, in buf.
func keysOf[E any, K comparable](buf *[control.KeyBatch]K, s []E, key func(E) K) []K {
	for i, e := range s {
		buf[i] = key(e)
	}
	return buf[:len(s)]
}

func groupShort[E any, K comparable](ctx context.Context, s []E, key func(E) K) ([]K, [][]E, error) {
	h := newHasher[K]()
	var table keyTable[K]
	ids := make([]uint32, len(s))
	done := 0
	err := control.OnCaller(ctx, func(sc control.Scope) {
		done = control.WhileQuick(sc, len(s), func(lo, hi int) {
			var buf [control.KeyBatch]K
			keys, ids := keysOf(&buf, s[lo:hi], key), ids[lo:hi]
			h.hash(ids, keys)
			table.number(ids, keys, ids)
		})
	})
	if err == nil && done < len(s) {
		// The run gets copies, so that a quick call keeps these on the stack.
		shared, h, rest, ids := table, h, s[done:], ids[done:]
		keys := make([]K, len(rest))
		err = control.RunSized(ctx, key, len(s), func(sc control.Scope) {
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

// An extent is the place, in the array that the groups share, of one entry's
// elements. That of a key's first entry grows to the whole group.
type extent struct{ at, size int }

// A grouper is the state of one tally that gathers elements. Its blocks affect no result.
type grouper[E any, K comparable] struct {
	s               []E
	size, shardBits int
	parts           []part[K, extent] // by block
	numbers         [][]uint16        // by block: the entry of each element, as the block numbered it
	starts          []int             // the groups lie shard after shard, and shard i starts here
}

func groupLong[E any, K comparable](sc control.Scope, s []E, key func(E) K) (keys []K, groups [][]E) {
	g := &grouper[E, K]{s: s, size: blockSize(len(s), max(4*sc.Width(), 32)), shardBits: shardBitsFor(sc, len(s))}
	if len(s) < long { // on a checking pool
		g.size = 1
	}

	// Making an array clears it, which takes long enough to do beside other work.
	var out []E
	sc.Both(func(sc control.Scope) { g.tally(sc, key) }, func(control.Scope) { out = make([]E, len(s)) })
	if sc.Stopped() {
		return nil, nil
	}
	before := keysBefore(g.parts)
	n := before[len(g.parts)]
	sc.Both(func(control.Scope) { groups = make([][]E, n) }, func(sc control.Scope) {
		sc.Both(func(sc control.Scope) { g.scatter(sc, out) }, func(control.Scope) { keys = make([]K, n) })
	})
	control.EachBlock(sc, len(g.parts), 1, func(b, _, _ int) {
		copyFirsts(&g.parts[b], keys[before[b]:], groups[before[b]:], func(x extent) []E {
			return out[x.at : x.at+x.size : x.at+x.size]
		})
	})
	return keys, groups
}

// tally is steps 1 and 2.
func (g *grouper[E, K]) tally(sc control.Scope, key func(E) K) {
	h, blocks := newHasher[K](), control.CeilDiv(len(g.s), g.size)
	g.parts, g.numbers = make([]part[K, extent], blocks), make([][]uint16, blocks)
	eachWithScratch(sc, blocks, new(spares[K, extent]), func(w *scratch[K, extent], b int) {
		s := g.s[b*g.size:]
		numbers := make([]uint16, min(g.size, len(s)))
		g.numbers[b] = numbers
		w.readBlock(sc, &g.parts[b], g.shardBits, len(numbers), control.KeyBatch, func(lo, hi int) {
			var buf [control.KeyBatch]K
			var ids [control.KeyBatch]uint32
			w.number(ids[:], keysOf(&buf, s[lo:hi], key), &h)
			counts, numbers := w.extend(), numbers[lo:hi]
			for i, id := range ids[:hi-lo] {
				numbers[i] = uint16(id)
				counts[id].size++
			}
		})
	})
	g.starts = make([]int, 1<<g.shardBits+1)
	eachWithScratch(sc, 1<<g.shardBits, new(spares[K, extent]), func(w *scratch[K, extent], shard int) {
		g.starts[shard+1] = placeShard(g.parts, w, shard)
	})
	control.EachBlock(sc, blocks, 1, func(b, _, _ int) { g.parts[b].countFirsts() })
	for i := 1; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
}

// scatter puts the elements in out, and makes the extents count from its start.
func (g *grouper[E, K]) scatter(sc control.Scope, out []E) {
	control.Share(sc, len(g.parts), func(sc control.Scope, c *control.Cursor) {
		var next []int
		for b := range c.Indexes(sc.Task) {
			p := &g.parts[b]
			for shard, start := range g.starts[:len(g.starts)-1] {
				for i, end := p.shard(shard); i < end; i++ {
					p.values[i].at += start
				}
			}
			next = slices.Grow(next[:0], len(p.entries))[:len(p.entries)]
			for id, at := range p.entries {
				next[id] = p.values[at].at
			}
			s := g.s[b*g.size:]
			for i, id := range g.numbers[b] {
				out[next[id]] = s[i]
				next[id]++
			}
		}
	})
}

// placeShard lays out the extents of a shard from 0, and returns their end.
func placeShard[K comparable](parts []part[K, extent], w *scratch[K, extent], shard int) (end int) {
	for b := range parts {
		p := &parts[b]
		lo, hi := p.shard(shard)
		ids := p.hashes[lo:hi] // from here on
		w.table.number(ids, p.keys[lo:hi], ids)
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

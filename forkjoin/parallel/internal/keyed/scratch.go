package keyed

import (
	"sync"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Looking for repeats within a block is wasted if it has hardly any. So if fewer
// than one in rareRepeats of its first trialKeys are repeats, each later element gets
// an entry of its own. One of each batch is still looked up among those first keys,
// and the search resumes if more than one in commonHits is found. All that depends
// only on the block's keys. Changing it changes the rounding of users' results.
const (
	trialKeys   = 16 * control.KeyBatch
	rareRepeats = 128
	commonHits  = 16
)

// A scratch is the space that one block or shard needs while it is worked on.
type scratch[K comparable, V any] struct {
	table  keyTable[K]
	values []V // by number

	// For a shard.
	firsts []*V // by number
	ids    []uint32

	// For a block.
	size, read int  // its elements: all, and those numbered so far
	skipping   bool // repeats are not looked for
	hits       int
}

// eachWithScratch calls fn for every index below n, with empty scratch space.
// The workers take that from spares, and leave it there.
func eachWithScratch[K comparable, V any](sc control.Scope, n int, spares *spares[K, V], fn func(w *scratch[K, V], i int)) {
	control.Share(sc, n, func(sc control.Scope, c *control.Cursor) {
		w := spares.take(sc)
		defer spares.leave(sc, w)
		for i := range c.Indexes(sc.Task) {
			w.table.reset()
			*w = scratch[K, V]{table: w.table, values: w.values[:0], firsts: w.firsts[:0], ids: w.ids}
			fn(w, i)
		}
	})
}

// Spares keeps scratch space from one loop of a call to the next. On a checking pool
// it keeps none, since passing it on would order two branches and so hide their races.
type spares[K comparable, V any] struct {
	mu   sync.Mutex
	idle []*scratch[K, V]
}

func (s *spares[K, V]) take(sc control.Scope) (w *scratch[K, V]) {
	if !sc.Checking() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if last := len(s.idle) - 1; last >= 0 {
			w, s.idle = s.idle[last], s.idle[:last]
			return w
		}
	}
	return new(scratch[K, V])
}

func (s *spares[K, V]) leave(sc control.Scope, w *scratch[K, V]) {
	if !sc.Checking() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, w)
	}
}

// readBlock passes read the indexes below size, a batch at a time, and makes p
// of what that leaves in w. It gives up if the scope stops.
func (w *scratch[K, V]) readBlock(sc control.Scope, p *part[K, V], shardBits, size, batch int, read func(lo, hi int)) {
	w.size = size
	for lo := 0; lo < size; lo += batch {
		if sc.Stopped() {
			return
		}
		read(lo, min(lo+batch, size))
	}
	p.fill(w, shardBits)
}

// number sets ids[i] to the number of the entry for keys[i], which are the block's
// next. New entries are numbered in order, and an old one is the key's latest.
func (w *scratch[K, V]) number(ids []uint32, keys []K, h *hasher[K]) {
	h.hash(ids, keys)
	w.read += len(keys)
	if !w.skipping {
		w.table.number(ids, keys, ids)
		if w.read == trialKeys && w.size >= minBlock && len(w.table.keys) > trialKeys-trialKeys/rareRepeats {
			w.table.reserve(w.size)
			w.skipping = true
		}
		return
	}
	w.hits += control.Bit(w.table.has(keys[0], ids[0]))
	w.table.append(ids, keys, ids)
	if w.hits > 2+w.read/(control.KeyBatch*commonHits) {
		w.table.forget()
		w.skipping = false
	}
}

// extend gives each new key of the table a zero value, and returns all the values.
func (w *scratch[K, V]) extend() []V {
	old, n := len(w.values), len(w.table.keys)
	if n > cap(w.values) {
		w.values = append(make([]V, 0, cap(w.table.keys)), w.values...)
	}
	w.values = w.values[:n]
	clear(w.values[old:])
	return w.values
}

package executor

import "slices"

// A heap holds entries so that both the oldest and the lowest in rank are cheap
// to find. An entry that leaves either way leaves a hole, which the other way
// skips, until compact. It does not use container/heap, which would allocate
// for every entry.
type heap struct {
	items []ranked // in order of arrival
	head  int      // the items before this are gone
	keys  []key    // a binary min-heap
}

type ranked struct {
	entry
	rank int64
}

type key struct {
	rank  int64
	index int // in items
}

func (a key) less(b key) bool { return a.rank < b.rank || a.rank == b.rank && a.index < b.index }

func (h *heap) push(en entry, rank int64) {
	h.keys = append(h.keys, key{rank, len(h.items)})
	h.items = append(h.items, ranked{en, rank})
	h.up(len(h.keys) - 1)
}

// least returns the oldest item of the lowest rank. There must be one.
func (h *heap) least() *ranked {
	for h.items[h.keys[0].index].gone() {
		last := len(h.keys) - 1
		h.keys[0], h.keys = h.keys[last], h.keys[:last]
		h.down(0)
	}
	return &h.items[h.keys[0].index]
}

// oldest returns the item that arrived first. There must be one.
func (h *heap) oldest() *ranked {
	for h.items[h.head].gone() {
		h.head++
	}
	return &h.items[h.head]
}

// take returns the item's entry, and leaves a hole.
func (r *ranked) take() (en entry) {
	en, r.entry = r.entry, en
	return en
}

// compact drops the items that are gone.
func (h *heap) compact() {
	h.items = slices.DeleteFunc(h.items, func(r ranked) bool { return r.gone() })
	h.head, h.keys = 0, h.keys[:0]
	if n := len(h.items); cap(h.items) > chunkSize && n < cap(h.items)/4 {
		h.items, h.keys = append(make([]ranked, 0, 2*n), h.items...), make([]key, 0, 2*n)
	}
	for i := range h.items {
		h.keys = append(h.keys, key{h.items[i].rank, i})
	}
	for i := len(h.keys)/2 - 1; i >= 0; i-- {
		h.down(i)
	}
}

func (h *heap) up(i int) {
	keys := h.keys
	for parent := (i - 1) / 2; i > 0 && keys[i].less(keys[parent]); i, parent = parent, (parent-1)/2 {
		keys[i], keys[parent] = keys[parent], keys[i]
	}
}

func (h *heap) down(i int) {
	keys := h.keys
	for child := 2*i + 1; child < len(keys); i, child = child, 2*child+1 {
		if child+1 < len(keys) && keys[child+1].less(keys[child]) {
			child++
		}
		if !keys[child].less(keys[i]) {
			return
		}
		keys[i], keys[child] = keys[child], keys[i]
	}
}

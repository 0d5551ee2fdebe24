package executor

import "slices"

// A heap is a binary min-heap of entries, by rank and then by arrival. It does
// not use container/heap, which would allocate for every entry.
type heap struct {
	items   []ranked
	arrived uint64
}

type ranked struct {
	entry
	rank    int64
	arrival uint64
}

func (h *heap) less(i, j int) bool {
	a, b := &h.items[i], &h.items[j]
	return a.rank < b.rank || a.rank == b.rank && a.arrival < b.arrival
}

func (h *heap) push(en entry, rank int64) {
	h.arrived++
	h.items = append(h.items, ranked{en, rank, h.arrived})
	h.up(len(h.items) - 1)
}

// remove takes out the entry at index i; 0 is the least.
func (h *heap) remove(i int) entry {
	en, last := h.items[i].entry, len(h.items)-1
	h.items[i] = h.items[last]
	h.items[last] = ranked{}
	if h.items = h.items[:last]; i < last {
		h.down(i)
		h.up(i)
	}
	h.shrink()
	return en
}

// oldest returns the index of the entry that arrived first.
func (h *heap) oldest() (index int) {
	for i := range h.items {
		if h.items[i].arrival < h.items[index].arrival {
			index = i
		}
	}
	return index
}

// compact drops the entries that are gone.
func (h *heap) compact() {
	h.items = slices.DeleteFunc(h.items, func(r ranked) bool { return r.gone() })
	for i := len(h.items)/2 - 1; i >= 0; i-- {
		h.down(i)
	}
	h.shrink()
}

func (h *heap) shrink() {
	if cap(h.items) > chunkSize && len(h.items) < cap(h.items)/4 {
		h.items = append(make([]ranked, 0, 2*len(h.items)), h.items...)
	}
}

func (h *heap) up(i int) {
	for parent := (i - 1) / 2; i > 0 && h.less(i, parent); i, parent = parent, (parent-1)/2 {
		h.items[i], h.items[parent] = h.items[parent], h.items[i]
	}
}

func (h *heap) down(i int) {
	for child := 2*i + 1; child < len(h.items); i, child = child, 2*child+1 {
		if child+1 < len(h.items) && h.less(child+1, child) {
			child++
		}
		if !h.less(child, i) {
			return
		}
		h.items[i], h.items[child] = h.items[child], h.items[i]
	}
}

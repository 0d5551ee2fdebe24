package control

import (
	"errors"
	"slices"
	"sync"
)

var errLateAdd = errors.New("parallel.Walk: add was called after its visit had returned")

// A pile is a stack of the elements that a walk is yet to visit.
type pile[E any] struct {
	mu    sync.Mutex
	items []E
	ready int  // items[:ready] may be visited; the running visit added the rest
	shut  bool // the owner makes no more visits
}

func (p *pile[E]) add(e E) {
	p.mu.Lock()
	if p.shut {
		p.mu.Unlock()
		panic(errLateAdd)
	}
	p.items = append(p.items, e)
	p.mu.Unlock()
}

// pop takes the newest element, between visits. It also returns how many there
// were.
func (p *pile[E]) pop() (e E, n int) {
	p.mu.Lock()
	if n = len(p.items); n > 0 {
		e, p.items[n-1] = p.items[n-1], e
		p.items, p.ready = p.items[:n-1], n-1
	}
	p.mu.Unlock()
	return e, n
}

// spare returns the number of elements that a thief could take.
func (p *pile[E]) spare() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ready
}

// halve takes the older half of the ready elements, rounded up.
func (p *pile[E]) halve() []E {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := (p.ready + 1) / 2
	half := slices.Clone(p.items[:n])
	clear(p.items[:n])
	p.items, p.ready = p.items[n:], p.ready-n
	return half
}

// fill puts items in an empty pile.
func (p *pile[E]) fill(items []E) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.items, p.ready = append(items, p.items...), len(items)
}

// close takes all the elements, and refuses any more.
func (p *pile[E]) close() []E {
	p.mu.Lock()
	defer p.mu.Unlock()
	items := p.items
	p.items, p.ready, p.shut = nil, 0, true
	return items
}

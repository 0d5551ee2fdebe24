package check

import (
	"math/rand/v2"
	"slices"
)

// An order holds the pieces that could run, and decides which does.
//
// While few have begun, any may be next. But that would unfold a large recursion
// breadth first, with a goroutine for each call. So past that, the newest is
// next, and chance decides only among those that arrive together. Half the seeds
// do that throughout, since one branch would else seldom end before the other starts.
type order struct {
	random *rand.Rand
	deep   bool     // the newest is always next
	pieces []*Piece // roughly, oldest first
	begun  int      // pieces that have had a turn and have not ended
	pops   int
}

const (
	// breadth is the number of begun pieces up to which any piece may be next.
	breadth = 16

	// One turn in fairness goes to any piece regardless, so that none starves.
	// Each may leave a whole path of the recursion suspended.
	fairness = 1024
)

// push adds pieces that arrive together.
func (o *order) push(pieces ...*Piece) {
	base := len(o.pieces)
	for i, p := range pieces {
		p.state, p.position = ready, len(o.pieces)
		o.pieces = append(o.pieces, p)
		o.swap(p.position, base+o.random.IntN(i+1))
	}
}

// pushLast adds p as the oldest of the pieces under top.
func (o *order) pushLast(p, top *Piece) {
	at := 0
	for at < len(o.pieces) && !o.pieces[at].under(top) {
		at++
	}
	p.state = ready
	o.pieces = slices.Insert(o.pieces, at, p)
	for i, p := range o.pieces {
		p.position = i
	}
}

// takeNewest removes the newest piece, if there is one, to be pushed again.
func (o *order) takeNewest() []*Piece {
	n := len(o.pieces)
	if n == 0 {
		return nil
	}
	p := o.pieces[n-1]
	o.pieces = o.pieces[:n-1]
	return []*Piece{p}
}

// favour makes p, which is ready, the newest.
func (o *order) favour(p *Piece) { o.swap(p.position, len(o.pieces)-1) }

// pop removes the next piece, or returns nil. narrow asks for the newest.
func (o *order) pop(narrow bool) *Piece {
	n := len(o.pieces)
	if n == 0 {
		return nil
	}
	if o.pops++; !narrow && !o.deep && o.begun < breadth || o.pops%fairness == 0 {
		o.favour(o.pieces[o.random.IntN(n)])
	}
	p := o.pieces[n-1]
	o.pieces[n-1], o.pieces = nil, o.pieces[:n-1]
	if !p.started {
		p.started = true
		o.begun++
	}
	return p
}

func (o *order) swap(i, j int) {
	p, q := o.pieces[i], o.pieces[j]
	o.pieces[i], q.position = q, i
	o.pieces[j], p.position = p, j
}

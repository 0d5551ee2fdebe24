package check

import "math/rand/v2"

// A piece gets a worker index when it first asks, and keeps it until it ends. As
// on an ordinary pool, the only others to use it meanwhile are descendants of what
// the piece is waiting for. The users of an index are ordered, so a piece that
// never asks is ordered with nobody.

// indexEdges is the number of indexes that have an edge to themselves.
const indexEdges = 1024

// Worker returns p's worker index.
func (p *Piece) Worker() int {
	if p.worker < 0 {
		p.worker = int(p.ask(request{op: opWorker}))
		p.acquireWorker()
	}
	return p.worker
}

func (p *Piece) acquireWorker() {
	if p.worker >= 0 {
		p.s.indexed[p.worker%indexEdges].acquire()
	}
}

func (p *Piece) releaseWorker() {
	if p.worker >= 0 {
		p.s.indexed[p.worker%indexEdges].release()
	}
}

// An index is a worker index and the pieces that have it. Each has lent it to
// the next.
type index struct {
	number  int
	holders []*Piece
}

// user returns the piece that may use x now, or nil if x is free.
func (x *index) user() *Piece {
	if len(x.holders) == 0 {
		return nil
	}
	return x.holders[len(x.holders)-1]
}

// workers deals out the indexes.
type workers struct {
	random  *rand.Rand
	usual   int  // further indexes are used only when these are taken
	spare   bool // the last of the usual ones is the first choice
	indexes []*index
	held    int // how many are not free
}

func (ws *workers) init(random *rand.Rand, workers int, spare bool) {
	if ws.random, ws.usual, ws.spare = random, workers, spare; spare {
		ws.usual++
	}
	for range ws.usual {
		ws.add()
	}
}

func (ws *workers) add() *index {
	x := &index{number: len(ws.indexes)}
	ws.indexes = append(ws.indexes, x)
	return x
}

// scarce reports whether the order should avoid pieces that may need more indexes.
// It does not depend on how many there are, so a seed replays on any machine.
func (ws *workers) scarce() bool { return ws.held > 0 }

// take gives p an index, and returns its number.
func (ws *workers) take(p *Piece) int {
	x := ws.choose(p)
	if x.user() == nil {
		ws.held++
	}
	x.holders, p.index = append(x.holders, p), x
	return x.number
}

func (ws *workers) choose(p *Piece) *index {
	first := ws.random.IntN(ws.usual)
	if ws.spare {
		first = ws.usual - 1
	}
	for i, x := range ws.indexes {
		if i < ws.usual {
			x = ws.indexes[(first+i)%ws.usual]
		}
		if user := x.user(); user == nil || user.lendsTo(p) {
			return x
		}
	}
	return ws.add()
}

// lendsTo reports whether p is waiting for q or for an ancestor of q.
func (p *Piece) lendsTo(q *Piece) bool {
	w := &p.wait
	if !p.waiting || w.result != nil && !w.lend {
		return false
	}
	for ; q != nil; q = q.parent {
		if w.result == nil && q.parent == p && q.kind == w.kind || w.result != nil && q.result == w.result {
			return true
		}
	}
	return false
}

// give takes the index of p, which has ended, and returns the piece that lent it.
func (ws *workers) give(p *Piece) (lender *Piece) {
	x := p.index
	if x == nil {
		return nil
	}
	last := len(x.holders) - 1
	x.holders[last], x.holders = nil, x.holders[:last]
	if last == 0 {
		ws.held--
	}
	return x.user()
}

package check

import (
	"slices"

	"github.com/magpie/magpie/internal/list"
)

// A wait is what a piece waits for: a result, or else its children of one kind.
type wait struct {
	kind    kind
	result  Result
	dones   []<-chan struct{} // any of which cuts it short
	bubbled bool              // the scheduler must not touch them
	lend    bool
}

// over reports whether the scheduler can see that p's wait has ended.
func (w *wait) over(p *Piece) bool {
	if w.result == nil {
		return p.family[w.kind].Front() == nil
	}
	return w.result.Settled() || !w.bubbled && slices.ContainsFunc(w.dones, closed)
}

// waits holds the waits for results. One for a piece's result ends with that
// piece. The rest are polled, because subscribing to a result takes a lock, which
// would order its waiters.
type waits struct {
	owners  map[Result]*Piece   // the pieces that have not ended
	waiters map[Result][]*Piece // in order of arrival
	parked  list.List[*Piece]   // every parked piece
	nParked int
	polled  int // the turn of the last poll
}

func (ws *waits) init() {
	ws.owners, ws.waiters = make(map[Result]*Piece), make(map[Result][]*Piece)
}

// wait parks p, unless its wait is over or would close a cycle.
func (s *Scheduler) wait(p *Piece, w wait) {
	ws := &s.waits
	if w.over(p) {
		s.resume(p)
		return
	}
	if w.result != nil {
		if c := ws.findCycle(p, w.result); c != nil {
			s.report(p, c)
			return
		}
		ws.waiters[w.result] = append(ws.waiters[w.result], p)
		if owner := ws.owners[w.result]; owner != nil && owner.state == ready {
			s.ready.favour(owner)
		}
	}
	p.state, p.wait, p.waiting, p.parking.Value = parked, w, true, p
	ws.parked.PushBack(&p.parking)
	ws.nParked++
}

// end forgets p's wait, if it has one.
func (ws *waits) end(p *Piece) {
	if !p.waiting {
		return
	}
	if ws.parked.Remove(&p.parking) {
		ws.nParked--
	}
	if r := p.wait.result; r != nil {
		if r.Settled() {
			delete(ws.waiters, r) // the others are found by polling
		} else if rest := slices.DeleteFunc(ws.waiters[r], func(q *Piece) bool { return q == p }); len(rest) > 0 {
			ws.waiters[r] = rest
		} else {
			delete(ws.waiters, r)
		}
	}
	p.waiting, p.wait = false, wait{}
}

// unpark removes a parked piece, which goes on waiting.
func (ws *waits) unpark() (*Piece, bool) {
	p, ok := ws.parked.Pop()
	if ok {
		ws.nParked--
	}
	return p, ok
}

// settle resumes the waiters for r, whose piece has ended.
func (s *Scheduler) settle(r Result) {
	delete(s.waits.owners, r)
	if !r.Settled() {
		return
	}
	for _, p := range s.waits.waiters[r] {
		if p.state == parked {
			s.resume(p)
		}
	}
}

// pollShare is how many parked pieces each turn pays to poll.
const pollShare = 8

// poll resumes the parked pieces whose waits are over, if no piece could run or
// enough turns have passed.
func (s *Scheduler) poll() {
	ws := &s.waits
	if len(s.ready.pieces) > 0 && (s.turns-ws.polled)*pollShare < ws.nParked {
		return
	}
	ws.polled = s.turns
	for l := ws.parked.Front(); l != nil; {
		p := l.Value
		if l = ws.parked.Next(l); p.wait.over(p) {
			s.resume(p)
		}
	}
}

// expire ends the waits that done, which is closed, cuts short.
func (s *Scheduler) expire(done <-chan struct{}) {
	ws := &s.waits
	for l := ws.parked.Front(); l != nil; {
		p := l.Value
		if l = ws.parked.Next(l); slices.Contains(p.wait.dones, done) {
			s.resume(p)
		}
	}
	for _, p := range ws.owners {
		if slices.Contains(p.wait.dones, done) {
			ws.end(p) // it is loose, and about to wake
		}
	}
}

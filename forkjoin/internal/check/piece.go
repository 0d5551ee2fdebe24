package check

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/goroutine"
)

// A Result is something that pieces can wait for. It must be comparable.
type Result interface {
	// Settled and Needs are called by the scheduler, with its synchronisation
	// hidden. Needs returns the results that must all settle before this one can.
	Settled() bool
	Needs() []Result

	// Done returns a channel that is closed once the result has settled.
	Done() <-chan struct{}
}

// Work is what a piece does. Run must settle Result, unless something else has
// or will, and must not panic. It may end in runtime.Goexit.
type Work struct {
	Result Result
	Run    func(*Piece)

	// Unlocked keeps it off a locked thread, since no worker would ever do it.
	Unlocked bool
}

// An edge tells the race detector that each release happens before the later
// acquires. It has no other effect.
type edge struct{ _ uint64 }

// A Piece is a goroutine that takes turns with others. Only that goroutine may
// call its methods, Running aside.
type Piece struct {
	// Fixed.
	s      *Scheduler
	parent *Piece // nil if detached
	kind   kind
	result Result // nil in the piece that made the scheduler
	inline bool   // it has its parent's goroutine

	// The piece's alone.
	Local    any // for its work to use
	children [kinds]sync.WaitGroup
	forked   bool // since the last Wait
	worker   int  // its index, or -1
	polls    int  // roughly, in this turn

	// Used only while hidden.
	goroutine atomic.Uintptr // its ID, while it is that goroutine's piece
	gate      sync.Mutex     // locked, but for the scheduler's answer
	answer    atomic.Int64
	cycle     atomic.Pointer[cycle]

	record // the scheduler's alone
}

// A kind says how a piece's parent waits for it.
type kind uint8

const (
	forked kind = iota // in Wait
	called             // in the Call that started it
	kinds
)

// pieces maps a goroutine's ID to its piece. It is used only while hidden, which rules
// out a goroutine.Registry: the race detector checks the plain memory of that.
var pieces sync.Map

// Current returns the calling goroutine's piece, or nil.
func Current() *Piece {
	Hide()
	defer Show()
	p, _ := pieces.Load(goroutine.Self())
	piece, _ := p.(*Piece)
	return piece
}

// Running reports whether p is the calling goroutine's piece.
func (p *Piece) Running() bool {
	Hide()
	defer Show()
	return p.goroutine.Load() == uintptr(goroutine.Self())
}

func (s *Scheduler) newPiece(parent *Piece, k kind, result Result) *Piece {
	p := &Piece{s: s, parent: parent, kind: k, result: result, worker: -1}
	p.gate.Lock()
	return p
}

// spawn starts the goroutine of a new piece, which waits for its first turn.
func (s *Scheduler) spawn(parent *Piece, k kind, w Work) *Piece {
	p := s.newPiece(parent, k, w.Result)
	if parent != nil {
		parent.children[k].Add(1)
	}
	go func() {
		p.pause()
		p.enter()
		defer p.pause() // it may linger
		defer p.leave()
		p.run(w)
	}()
	return p
}

func (p *Piece) enter() {
	id := goroutine.Self()
	Hide()
	defer Show()
	p.goroutine.Store(uintptr(id))
	pieces.Store(id, p)
}

// forget undoes enter.
func (p *Piece) forget() {
	Hide()
	defer Show()
	pieces.Delete(goroutine.ID(p.goroutine.Swap(0)))
}

func (p *Piece) leave() {
	p.releaseWorker()
	p.forget()
	if p.parent != nil {
		p.parent.children[p.kind].Done()
	}
	p.s.send(request{op: opEnd, from: p})
}

// pause returns the scheduler's next answer.
func (p *Piece) pause() int64 {
	Hide()
	defer Show()
	p.gate.Lock()
	return p.answer.Load()
}

func (p *Piece) ask(r request) int64 {
	r.from, p.polls = p, 0
	p.s.send(r)
	return p.pause()
}

// Start starts a piece that no other waits for, from any goroutine, and does not
// block. It reports false, and starts nothing, once s has stopped.
func (s *Scheduler) Start(w Work) bool {
	if !s.hold() {
		return false
	}
	s.send(request{op: opStart, pieces: []*Piece{s.spawn(nil, forked, w)}})
	return true
}

// Offer may let the newest piece go before the caller, if that is one of s's.
func (s *Scheduler) Offer() {
	if p := s.Current(); p != nil {
		p.ask(request{op: opOffer})
	}
}

// Current returns the calling goroutine's piece if that is one of s's, or nil.
func (s *Scheduler) Current() *Piece {
	if p := Current(); p != nil && p.s == s {
		return p
	}
	return nil
}

// Fork starts a child of p. Either may go first. p must Wait before it ends.
func (p *Piece) Fork(w Work) {
	p.forked = true
	p.ask(request{op: opStart, pieces: []*Piece{p.s.spawn(p, forked, w)}})
}

// closeTickets is how many tickets all end their taker's turn. Of the later ones,
// ever fewer do, so that a long series is quick.
const closeTickets = 512

// Ticket adds one to next, unseen by the race detector, and returns what it was.
// So that one piece does not take every ticket, it lets the descendants of top,
// which is p or an ancestor, go first.
func (p *Piece) Ticket(next *atomic.Int64, top *Piece) int64 {
	Hide()
	n := next.Add(1) - 1
	Show()
	if n%(1+n/closeTickets) == 0 {
		p.ask(request{op: opYield, within: top})
	}
	return n
}

// under reports whether p is top or descends from it. Every piece is under nil.
func (p *Piece) under(top *Piece) bool {
	for p != nil && p != top {
		p = p.parent
	}
	return p == top
}

// Wait waits for the forks that p has made so far.
func (p *Piece) Wait() {
	if p.forked {
		p.forked = false
		p.beginWait(forked, nil)
		p.endWait(forked)
	}
}

// Call runs each of works as a child of p, in any order, and waits for them. The first
// has the calling goroutine, as on an ordinary pool.
func (p *Piece) Call(works ...Work) {
	child := p.Beside(works[0].Result, works[1:]...)
	defer child.Return()
	works[0].Run(child)
}

// Beside is Call for a caller that does the first child's work itself. It returns that
// child when its turn has come. The child must settle first, and then call Return.
func (p *Piece) Beside(first Result, others ...Work) *Piece {
	child := p.s.newPiece(p, called, first)
	child.inline = true
	p.children[called].Add(1)
	children := []*Piece{child}
	for _, w := range others {
		children = append(children, p.s.spawn(p, called, w))
	}
	p.forget()
	p.beginWait(called, children)
	child.pause()
	child.enter()
	return child
}

// Return ends a child that Beside returned, and waits for the others as their parent.
func (p *Piece) Return() {
	p.leave()
	p.parent.endWait(called)
	p.parent.enter()
}

// beginWait starts the new children of p, and a wait for all those of kind k.
func (p *Piece) beginWait(k kind, children []*Piece) {
	p.releaseWorker()
	p.polls = 0
	p.s.send(request{op: opWait, from: p, pieces: children, wait: wait{kind: k}})
}

func (p *Piece) endWait(k kind) {
	answer := p.pause()
	p.children[k].Wait()
	if answer == block {
		p.ask(request{op: opStart})
	}
	p.acquireWorker()
}

// Await waits until r settles or ctx ends. If the wait would close a cycle,
// it returns at once the results on it, starting with p's.
//
// lend lets the pieces that r waits for use p's worker index meanwhile. Await
// then returns no sooner than they do.
func (p *Piece) Await(ctx context.Context, r Result, lend bool) []Result {
	p.releaseWorker()
	defer p.acquireWorker()
	w := wait{result: r, dones: channels(ctx), bubbled: bubble.Inside(), lend: lend}
	for {
		switch p.ask(request{op: opWait, wait: w}) {
		case proceed:
			return nil
		case block:
			select {
			case <-r.Done():
			case <-ctx.Done():
			}
			p.ask(request{op: opStart})
			return nil
		}
		c := p.takeCycle()
		over := c.expired()
		if over == nil {
			return c.results
		}
		p.s.send(request{op: opExpire, done: over})
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

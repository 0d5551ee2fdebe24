package check

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// A Config describes a scheduler.
type Config struct {
	Seed    uint64
	Workers int  // worker indexes stay below this while they can
	Spare   bool // but for one, which is Workers and is given out first
	Lock    bool // new goroutines are locked to threads

	Look     func() Activity // called by one goroutine
	Patience *Patience
}

// A Scheduler gives pieces their turns.
type Scheduler struct {
	// Fixed. The channels are used only while hidden.
	Config
	first    *Piece // the goroutine that called New
	requests chan request
	stopped  chan struct{}
	asked    edge // from every request to the scheduler
	indexed  [indexEdges]edge

	// Used only while hidden.
	roots  atomic.Int64 // pieces with no parent that have not ended
	locked atomic.Int32 // pieces that have a thread, or went without

	// The scheduler's goroutine's alone.
	running *Piece // whose turn it is, or nil
	turns   int    // how many have been given
	live    int    // pieces that have not ended, but for the first
	loose   int    // pieces that run or block out of turn
	ready   order
	waits   waits
	workers workers
	watch   watch
	ended   list.List[*Piece] // those that linger, oldest first
	nEnded  int
}

// A record is what the scheduler knows of a piece.
type record struct {
	state    state
	started  bool
	position int                      // in the order, while ready
	family   [kinds]list.List[*Piece] // its children that have not ended
	sibling  list.Link[*Piece]        // in its parent's family, and then in ended
	wait     wait                     // the last one, if waiting
	waiting  bool
	parking  list.Link[*Piece] // in waits.parked
	index    *index            // nil until it asks for one
}

type state uint8

const (
	ready   state = iota // in the order
	running              // it has the turn
	loose                // it runs or blocks out of turn
	parked               // it waits at its gate for something to happen
	owed                 // it waits at its gate for its worker index
)

// A request is a message to the scheduler.
type request struct {
	op     op
	from   *Piece   // nil if it needs no answer
	pieces []*Piece // new ones
	within *Piece   // if not nil, from yields only to its descendants
	wait   wait
	done   <-chan struct{}
}

type op uint8

const (
	opStart  op = iota // from could go on, and so could the new pieces
	opOffer            // from could go on, before or after the newest piece
	opYield            // from could go on, after the others
	opWait             // from waits
	opExpire           // done is closed
	opWorker           // from needs a worker index, which is the answer
	opEnd              // from has ended
)

// The answers to a request.
const (
	proceed  = iota // take a turn
	block           // block until the wait is over, then ask for a turn
	deadlock        // the wait would close Piece.cycle
)

// open counts the schedulers that have not stopped. It is written only while
// hidden.
var open atomic.Int32

// Active reports whether there is any scheduler.
func Active() bool { return open.Load() != 0 }

// New starts a scheduler. The caller, which must be in no synctest bubble, becomes its
// first piece.
func New(cfg Config) *Scheduler {
	seed := cfg.Seed
	s := &Scheduler{Config: cfg, requests: make(chan request, 16), stopped: make(chan struct{})}
	s.ready.random, s.ready.deep = rand.New(rand.NewPCG(seed, 1)), seed%2 == 1
	s.workers.init(rand.New(rand.NewPCG(seed, 2)), cfg.Workers, cfg.Spare)
	s.waits.init()
	s.first = s.newPiece(nil, forked, nil)
	s.first.state, s.running = running, s.first
	s.first.enter()
	s.roots.Store(1)
	s.watch.start(cfg.Look)
	go s.serve()
	Hide()
	defer Show()
	open.Add(1)
	return s
}

// Close ends the first piece, and waits for the others to end.
func (s *Scheduler) Close() {
	s.first.leave()
	Hide()
	<-s.stopped
	open.Add(-1)
	Show()
	s.asked.acquire()
}

// hold counts a new root, unless the last one has ended.
func (s *Scheduler) hold() bool {
	Hide()
	defer Show()
	for n := s.roots.Load(); n > 0; n = s.roots.Load() {
		if s.roots.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (s *Scheduler) send(r request) {
	s.asked.release()
	Hide()
	defer Show()
	s.requests <- r
}

// serve is the scheduler's goroutine. It is hidden throughout, so it must call
// nothing that shares plain memory under a lock or in a sync.Pool, such as fmt.
func (s *Scheduler) serve() {
	Hide()
	defer Show()
	defer close(s.stopped)
	defer s.watch.stop()
	// A loose parent may end before the request of its last child has come.
	for s.roots.Load() > 0 || s.live > 0 {
		if r, ok := s.receive(); ok {
			Show()
			s.asked.acquire()
			Hide()
			s.handle(r)
		} else {
			s.setLoose(s.running)
			s.running = nil
		}
		if s.running == nil {
			s.next()
		}
	}
}

func (s *Scheduler) handle(r request) {
	p := r.from
	if r.op == opWorker {
		p.reply(int64(s.workers.take(p)))
		return
	}
	if p != nil {
		if p.state == loose {
			s.loose--
		} else {
			s.running = nil
		}
		s.waits.end(p)
	}
	for _, child := range r.pieces {
		s.admit(child)
	}
	switch r.op {
	case opStart:
		s.start(p, r.pieces)
	case opOffer:
		s.start(p, s.ready.takeNewest())
	case opYield:
		s.yield(p, r.within)
	case opWait:
		s.ready.push(r.pieces...)
		s.wait(p, r.wait)
	case opExpire:
		s.expire(r.done)
	case opEnd:
		s.end(p)
	}
}

func (s *Scheduler) admit(p *Piece) {
	s.live++
	p.sibling.Value, p.parking.Value = p, p
	if p.parent != nil {
		p.parent.family[p.kind].PushBack(&p.sibling)
	}
	s.waits.owners[p.result] = p
}

// start lets the new pieces run, and p, which may be nil, go on.
func (s *Scheduler) start(p *Piece, pieces []*Piece) {
	switch {
	case p == nil:
		s.ready.push(pieces...)
	case len(pieces) == 0:
		s.resume(p)
	case p.index != nil && s.workers.scarce():
		// A child that ran now would need another index. Later it can borrow p's.
		s.ready.push(pieces...)
		s.ready.push(p)
	default:
		s.ready.push(append([]*Piece{p}, pieces...)...)
	}
}

// yield lets those under top go before p, unless that could take many worker indexes.
func (s *Scheduler) yield(p, top *Piece) {
	if p.index != nil && s.workers.held > 2 {
		s.ready.push(p)
	} else {
		s.ready.pushLast(p, top)
	}
}

// resume lets p go on, once it has its worker index back.
func (s *Scheduler) resume(p *Piece) {
	s.waits.end(p)
	if p.index != nil && p.index.user() != p {
		p.state = owed
	} else {
		s.ready.push(p)
	}
}

func (s *Scheduler) end(p *Piece) {
	if p.parent == nil {
		s.roots.Add(-1)
	}
	if lender := s.workers.give(p); lender != nil && lender.state == owed {
		s.ready.push(lender)
	}
	if p == s.first {
		return
	}
	s.live--
	s.ready.begun--
	if parent := p.parent; parent != nil {
		parent.family[p.kind].Remove(&p.sibling)
		if parent.state == parked && parent.wait.over(parent) {
			s.resume(parent)
		}
	}
	s.settle(p.result)
	if !p.inline {
		s.ended.PushBack(&p.sibling)
		s.nEnded++
		s.dismiss(lingering)
	}
}

// dismiss lets all but keep of the ended pieces exit.
func (s *Scheduler) dismiss(keep int) {
	for ; s.nEnded > keep; s.nEnded-- {
		p, _ := s.ended.Pop()
		p.reply(proceed)
	}
}

// next gives some piece a turn. If none could run, only a loose piece or another
// goroutine can change that, so no goroutine is kept at its gate.
func (s *Scheduler) next() {
	s.poll()
	if p := s.ready.pop(s.workers.scarce()); p != nil {
		s.turns++
		p.state, s.running = running, p
		p.reply(proceed)
		return
	}
	for p, ok := s.waits.unpark(); ok; p, ok = s.waits.unpark() {
		s.setLoose(p)
		p.reply(block)
	}
	s.dismiss(0)
}

func (s *Scheduler) setLoose(p *Piece) {
	p.state = loose
	s.loose++
}

func (p *Piece) reply(answer int64) {
	p.answer.Store(answer)
	p.gate.Unlock()
}

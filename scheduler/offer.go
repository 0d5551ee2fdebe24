package scheduler

import "sync/atomic"

// Most branches of a recursion are taken back by their owner, newest first. For
// those a deque costs four fenced operations or more, and a stack of offers two.
// Each offer has a ticket that no other has had, and whoever replaces that ticket,
// owner or thief, has the job.

// The tickets that stand for no job.
const (
	vacant = iota
	stolen
)

// An offer is one level of a worker's stack.
type offer[J any] struct {
	ticket atomic.Uint64
	job    atomic.Pointer[J]        // written by the owner, while vacant
	next   atomic.Pointer[offer[J]] // set by the owner, before the first ticket
	prev   *offer[J]
	depth  int
	_      [24]byte // keeps a polling thief off the cache line of the next level
}

// offers is the stack. Below top the offers are live or stolen, mostly the oldest.
// From top on they are vacant.
type offers[J any] struct {
	top     *offer[J] // the owner's alone, as are tickets and deep
	tickets uint64
	deep    bool
	oldest  *atomic.Pointer[offer[J]] // no live offer is below it; the owner writes it
}

// maxKeptOffers limits the levels that an idle worker keeps for reuse.
const maxKeptOffers = 1024

func (s *offers[J]) reset() {
	s.top, s.deep = new(offer[J]), false
	s.oldest.Store(s.top)
}

// shrink gives back the memory of a stack that has been deep and is empty.
func (s *offers[J]) shrink() {
	if s.deep && s.top.depth == 0 {
		s.reset()
	}
}

// Offer lets other workers steal job until the matching Retract. It is cheaper
// than Push, but calls must nest, and must be matched before the Runner's Run
// returns. The worker may keep job alive afterwards.
func (w *Worker[J]) Offer(job *J) {
	w.refresh()
	s := &w.offers
	o := s.top
	if s.top = o.next.Load(); s.top == nil {
		s.top = &offer[J]{prev: o, depth: o.depth + 1}
		s.deep = s.deep || o.depth > maxKeptOffers
		o.next.Store(s.top)
	}
	if o.job.Load() != job {
		o.job.Store(job)
	}
	s.tickets++
	o.ticket.Store(stolen + s.tickets)
	if !w.Quiet() {
		w.published()
	}
}

// Retract withdraws the newest offer, and reports false if a thief has its job.
func (w *Worker[J]) Retract() bool {
	s := &w.offers
	o := s.top.prev
	s.top = o
	own := o.ticket.Swap(vacant) != stolen
	if own {
		w.takenBack++
	} else if s.oldest.Load().depth > o.depth {
		s.oldest.Store(o)
	}
	w.recount()
	return own
}

// count returns, for the owner, the number of offers from the oldest live one on.
func (s *offers[J]) count() int {
	o := s.oldest.Load()
	if o.ticket.Load() == stolen {
		o = o.unstolen()
		s.oldest.Store(o)
	}
	return s.top.depth - o.depth
}

// unstolen returns the first offer from o on that is live or vacant.
func (o *offer[J]) unstolen() *offer[J] {
	for o.ticket.Load() == stolen {
		o = o.next.Load()
	}
	return o
}

// offered returns the number of w's live offers, up to limit, for anyone.
func (w *Worker[J]) offered(limit int) (n int) {
	for o := w.oldest.Load(); n < limit; o = o.next.Load() {
		switch o.ticket.Load() {
		case vacant:
			return n
		case stolen:
		default:
			n++
		}
	}
	return n
}

// hasJobs reports whether a thief would find anything at w.
func (w *Worker[J]) hasJobs() bool { return w.deque.Len() > 0 || w.offered(1) > 0 }

// maxPassed limits the offers that a choosy thief passes over.
const maxPassed = 16

// stealOffer takes the job of w's oldest live offer that accept allows, or of any if
// that is nil.
func (w *Worker[J]) stealOffer(accept func(*J) bool) *J {
	for o, passed := w.oldest.Load(), 0; passed < maxPassed; {
		switch ticket := o.ticket.Load(); ticket {
		case vacant:
			return nil
		case stolen:
			o = o.next.Load()
		default:
			job := o.job.Load()
			if accept == nil || accept(job) {
				if o.ticket.CompareAndSwap(ticket, stolen) {
					return job
				}
			} else if o.ticket.Load() == ticket {
				o, passed = o.next.Load(), passed+1
			}
		}
	}
	return nil
}

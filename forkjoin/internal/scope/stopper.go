package scope

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/list"
)

// A Stopper ends the contexts of one executor's tasks, finished or not, and fails
// the scopes that come directly from them.
type Stopper struct {
	plain   terms                 // of a context that has no labels and comes from no run
	cause   atomic.Pointer[error] // written under mu
	retired atomic.Bool           // likewise

	mu        sync.Mutex // taken after a family's lock
	scopes    list.List[*Scope]
	junctions table[junction]
	endless   *junction // keeps the one for the bases that never end
}

// NewStopper returns the Stopper of an executor that has the given labels.
func NewStopper(labels *Labels) *Stopper {
	st := new(Stopper)
	st.plain = terms{stopper: st, labels: labels, task: labels}
	return st
}

// A junction is a standard context that ends with a base or at Stop, and so gives a
// Lasting its Done channel. It stays registered with the base, which keeps it alive.
// So all the bases that end together share one.
type junction struct {
	standard
	leg   *leg   // if it is registered through a relay
	relay *relay // kept alive for others, if it is not
}

// Stop ends the contexts with the given cause. It must not follow Retire.
func (st *Stopper) Stop(cause error) {
	st.mu.Lock()
	st.cause.CompareAndSwap(nil, &cause)
	scopes, junctions := slices.Collect(st.scopes.All()), st.live()
	st.mu.Unlock()
	for _, s := range scopes {
		s.interrupt(cause)
	}
	for _, j := range junctions {
		j.cancel(cause)
	}
}

// Retire records that the executor has terminated, and so will not call Stop.
func (st *Stopper) Retire() {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.cause.Load() != nil {
		return
	}
	st.retired.Store(true)
	for done, j := range st.live() {
		if done != nil {
			j.outlive(done)
		}
	}
	st.junctions, st.endless = table[junction]{}, nil
}

// live returns the junctions whose bases have not ended. st.mu is held.
func (st *Stopper) live() map[<-chan struct{}]*junction {
	live := make(map[<-chan struct{}]*junction)
	for done := range st.junctions.byDone {
		if j := st.junctions.find(done); j != nil && !Closed(done) {
			live[done] = j
		}
	}
	return live
}

// An attachment is an open scope's place in a Stopper.
type attachment struct {
	stopper *Stopper
	link    list.Link[*Scope]
	next    *attachment // of the same scope
}

// attach has Stop fail s, which is being opened, until that has closed.
func (st *Stopper) attach(s *Scope) {
	a := &attachment{stopper: st, next: s.attached}
	a.link.Value, s.attached = s, a
	st.mu.Lock()
	st.scopes.PushBack(&a.link)
	st.mu.Unlock()
	if cause := st.cause.Load(); cause != nil {
		s.interrupt(*cause)
	}
}

// remove undoes a, which may be nil, and those that follow it.
func (a *attachment) remove() {
	for ; a != nil; a = a.next {
		a.stopper.mu.Lock()
		a.stopper.scopes.Remove(&a.link)
		a.stopper.mu.Unlock()
	}
}

// standard returns a context that ends with base, or when st stops.
func (st *Stopper) standard(base context.Context) *standard {
	done := base.Done()
	if st.retired.Load() || Closed(done) {
		return &standard{Context: base}
	}
	st.mu.Lock()
	j := st.junctions.find(done)
	st.mu.Unlock()
	if j == nil {
		// Not under the lock: the base may wrap another of the executor's contexts.
		if j = newJunction(base, done); !st.add(done, j) {
			j.cancel(nil)
			return st.standard(base)
		}
	}
	if cause := st.cause.Load(); cause != nil {
		j.cancel(*cause)
	}
	return &j.standard
}

// add records j, unless it has come too late, and reports whether it did.
func (st *Stopper) add(done <-chan struct{}, j *junction) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.retired.Load() || st.junctions.find(done) != nil {
		return false
	}
	if st.junctions.add(done, j, Closed); done == nil {
		st.endless = j
	}
	return true
}

func newJunction(base context.Context, done <-chan struct{}) *junction {
	j := new(junction)
	if done == nil {
		base = context.Background()
	} else if r := findRelay(done); r != nil {
		j.leg = &leg{relay: r, junction: j}
		base = &relayed{base, j.leg, make(chan struct{})}
	} else {
		base = &keeping{base, j}
	}
	j.Context, j.cancel = context.WithCancelCause(base)
	return j
}

// keeping is a base, as the parent through which a registration keeps j alive.
type keeping struct {
	context.Context
	j *junction
}

package scope

import (
	"context"
	"runtime"
	"sync"
	"unsafe"
	"weak"

	"github.com/magpie/magpie/internal/list"
)

// Package context lets go of a child only by cancelling it, and a task's context
// must not end with its executor. So a base would keep something of every executor
// that it has outlived. Once it has outlived one, the rest hear of its end through a
// relay, a moment later, and the collector says when that may forget them.

// relays has one for each base that has outlived an executor.
var relays struct {
	sync.Mutex
	table[relay]
}

// A relay passes on the end of the bases that have one Done channel.
type relay struct {
	mu             sync.Mutex
	started, ended bool
	legs           list.List[*leg]
}

// A leg is a relay's record of a junction.
type leg struct {
	relay *relay

	// Guarded by the relay's lock.
	link     list.Link[*leg]
	junction *junction          // until its executor has terminated
	cancel   func()             // until no context leads to the junction
	channel  weak.Pointer[byte] // its Done, from then on
}

// relayed is a base, as the parent of a junction that has a leg.
type relayed struct {
	context.Context
	leg  *leg
	done chan struct{} // not the base's, or package context would register with that
}

func (p *relayed) Done() <-chan struct{} { return p.done }

// AfterFunc is how package context registers the junction.
func (p *relayed) AfterFunc(cancel func()) (stop func() bool) {
	l, r := p.leg, p.leg.relay
	r.mu.Lock()
	l.cancel, l.link.Value = cancel, l
	r.legs.PushBack(&l.link)
	needed := !r.started || r.ended
	r.started = true
	r.mu.Unlock()
	if needed {
		context.AfterFunc(p.Context, r.fire)
	}
	return l.remove
}

// findRelay returns the relay for the bases with the given Done, or nil.
func findRelay(done <-chan struct{}) *relay {
	relays.Lock()
	defer relays.Unlock()
	return relays.find(done)
}

// outlive records that the bases of j, which have the given Done, have outlived its
// executor.
func (j *junction) outlive(done <-chan struct{}) {
	if l := j.leg; l != nil {
		l.relay.mu.Lock()
		defer l.relay.mu.Unlock()
		l.junction = nil
		runtime.AddCleanup(j, l.weaken, j.Done())
		return
	}
	relays.Lock()
	defer relays.Unlock()
	if j.relay = relays.find(done); j.relay == nil {
		j.relay = new(relay)
		relays.add(done, j.relay, nil) // the others may belong to synctest bubbles
	}
}

// weaken is called when no context leads to the junction, and so none is derived
// from it. A goroutine may still be waiting for its channel, done.
func (l *leg) weaken(done <-chan struct{}) {
	channel := *(**byte)(unsafe.Pointer(&done))
	l.relay.mu.Lock()
	defer l.relay.mu.Unlock()
	if l.link.Linked() {
		l.cancel, l.channel = nil, weak.Make(channel)
		runtime.AddCleanup(channel, func(l *leg) { l.remove() }, l)
	}
}

func (l *leg) remove() bool {
	l.relay.mu.Lock()
	defer l.relay.mu.Unlock()
	return l.relay.legs.Remove(&l.link)
}

// fire ends the junctions.
func (r *relay) fire() {
	var cancels []func()
	r.mu.Lock()
	r.ended = true
	for l, ok := r.legs.Pop(); ok; l, ok = r.legs.Pop() {
		if l.cancel != nil {
			cancels = append(cancels, l.cancel)
			l.cancel = nil
		} else if channel := l.channel.Value(); channel != nil {
			close(*(*chan struct{})(unsafe.Pointer(&channel)))
		}
	}
	r.mu.Unlock()
	for _, cancel := range cancels {
		cancel()
	}
}

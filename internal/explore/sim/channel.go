package sim

import (
	"reflect"
	"unsafe"
)

// Channels stay real, and are used only when they would not block. So each that
// is sent on needs a buffer.

// A Case is one way for Select to go on.
type Case struct {
	channel *object
	ready   func() bool
	closed  func() bool // nil for a send
}

func channel(c any) *object {
	r, p := current, reflect.ValueOf(c).UnsafePointer()
	if r == nil {
		return new(object)
	}
	if r.channels == nil {
		r.channels = map[unsafe.Pointer]*object{}
	}
	if r.channels[p] == nil {
		r.channels[p] = new(object)
	}
	return r.channels[p]
}

// Receiving returns the case of a receive from c.
func Receiving[T any](c <-chan T) Case {
	closed := func() bool {
		if len(c) > 0 {
			return false
		}
		select {
		case <-c:
			return true
		default:
			return false
		}
	}
	return Case{channel(c), func() bool { return len(c) > 0 || closed() }, closed}
}

// Sending returns the case of a send on c.
func Sending[T any](c chan<- T) Case {
	return Case{channel(c), func() bool { return len(c) < cap(c) }, nil}
}

// Select returns the index of a case that is ready, which the caller must carry
// out at once. If there is none it waits, or returns -1 if there is a default.
func Select(hasDefault bool, cases ...Case) int {
	await(func() bool {
		for _, c := range cases {
			if c.ready() {
				return true
			}
		}
		return hasDefault
	})
	var ready []int
	for i, c := range cases {
		if c.channel.read(); c.ready() {
			ready = append(ready, i)
			current.record(hash(i)) // package context closes channels unseen
		}
	}
	if ready == nil {
		return -1
	}
	i := ready[Choose(len(ready))]
	if c := cases[i]; c.closed == nil || !c.closed() {
		c.channel.mark()
	}
	return i
}

// Receive returns c once it can be received from.
func Receive[T any](c <-chan T) <-chan T {
	Select(false, Receiving(c))
	return c
}

// Send stands in for c <- v.
func Send[T any](c chan<- T, v T) {
	Select(false, Sending(c))
	c <- v
	await(nil)
}

// Close stands in for close.
func Close[T any](c chan<- T) {
	await(nil)
	close(c)
	channel(c).write()
}

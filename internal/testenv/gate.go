package testenv

import (
	"context"
	"sync"
	"testing"
)

// A Gate holds goroutines back until it is opened.
type Gate struct {
	once sync.Once
	c    chan struct{}
}

// NewGate returns a gate that is shut.
func NewGate() *Gate { return &Gate{c: make(chan struct{})} }

// GateFor returns a gate that opens by itself when the test ends, so that a
// failure leaves no cleanup waiting for what it holds.
func GateFor(t *testing.T) *Gate {
	g := NewGate()
	context.AfterFunc(t.Context(), g.Open)
	return g
}

// Open opens the gate for good. It may be called more than once.
func (g *Gate) Open() { g.once.Do(func() { close(g.c) }) }

// Wait returns once the gate is open.
func (g *Gate) Wait() { <-g.c }

// Done returns a channel that is closed once the gate is open.
func (g *Gate) Done() <-chan struct{} { return g.c }

// Closed reports whether c, on which nothing is sent, is closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Settled reports whether a future has its result.
func Settled(f interface{ Done() <-chan struct{} }) bool { return Closed(f.Done()) }

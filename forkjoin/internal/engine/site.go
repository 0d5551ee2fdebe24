package engine

import (
	"reflect"

	"github.com/magpie/magpie/forkjoin/internal/symbol"
)

// PC returns the entry point of the function fn.
func PC(fn any) uintptr { return uintptr(reflect.ValueOf(fn).UnsafePointer()) }

// Site describes the function whose entry point is pc.
func Site(pc uintptr) string { return symbol.Of(pc).String() }

// Aliased is implemented by the Job of a root whose run has only the library's own
// functions for tasks. Every one of them is known by the pc that Alias returns. Branches
// may implement it too, for their halves that have no function.
type Aliased interface{ Alias() uintptr }

// identify records what r is known by, given its new root.
func (r *Run) identify(root *Node) {
	if a, ok := root.job.(Aliased); ok {
		r.pc, r.aliased = a.Alias(), true
		root.traits |= aliased
		if s, ok := a.(Sized); ok {
			r.size = float32(s.Size())
		}
	} else {
		r.pc = root.pc
	}
}

// PC returns the function that r is known by.
func (r *Run) PC() uintptr { return r.pc }

// function returns the entry point of n's own function, or 0. A branch's is read from its frame,
// which is fixed for the whole split, so a snapshot need not wait for a thief to have begun.
func (n *Node) function() uintptr {
	switch {
	case !n.is(reused):
		return n.pc
	case n.is(latter):
		return n.job.(*branch).branches.PC(1)
	}
	return n.job.(*branch).branches.PC(0)
}

// site returns the function that the claimed node n is known by. One of the halves
// that Do makes of its branches has none of its own.
func (n *Node) site() uintptr {
	pc := n.function()
	if b, ok := n.job.(*branch); ok && pc == 0 {
		if a, ok := b.branches.(Aliased); ok && !n.run.aliased {
			return a.Alias()
		}
	}
	if r := n.run; r != nil && (r.aliased || pc == 0) {
		return r.pc
	}
	return pc
}

func (n *Node) info() TaskInfo {
	pc := n.function()
	if r := n.peek(); r != nil && r.aliased {
		pc = r.pc
	}
	info := TaskInfo{Site: Site(pc)}
	if g := n.origin(); g != nil {
		info.Pool = g.name
	}
	if name := n.extra().name.Load(); name != nil {
		info.Name = name.text
	}
	return info
}

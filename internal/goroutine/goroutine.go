// Package goroutine identifies the calling goroutine, and reads and writes its
// pprof labels. It holds all of the library's ties to Go's runtime.
package goroutine

import (
	"context"
	"runtime/pprof"
	"unsafe"
)

// An ID tells a goroutine from the others that are alive. It is the address of
// the runtime's record, which nothing here reads. A new goroutine may get the ID
// of one that has just ended, so whatever is kept under an ID must be removed on
// every way out. No ID is 0.
type ID uintptr

// Self returns the caller's ID, in a nanosecond or two. The body of an iter.Pull
// iterator is a goroutine of its own.
func Self() ID

// Hash mixes the bits of id, whose low ones are all alike.
func (id ID) Hash() uint { return uint(uint64(id) * 0x9e3779b97f4a7c15 >> 40) }

// Labels is a set of pprof labels, which never changes. The zero Labels is that of a
// goroutine that has none. Two are equal if they come from one pprof.WithLabels.
type Labels struct{ set unsafe.Pointer }

// CurrentLabels returns the caller's labels.
func CurrentLabels() Labels { return Labels{getProfLabel()} }

// Apply gives the calling goroutine the labels.
func (l Labels) Apply() { setProfLabel(l.set) }

// LabelsOf returns the labels that ctx carries.
func LabelsOf(ctx context.Context) Labels {
	// Package pprof gives them to nobody but a goroutine.
	own := CurrentLabels()
	pprof.SetGoroutineLabels(ctx)
	l := CurrentLabels()
	own.Apply()
	return l
}

// The runtime promises to keep these two, and their types: see go.dev/issue/67401.

//go:linkname getProfLabel runtime/pprof.runtime_getProfLabel
func getProfLabel() unsafe.Pointer

//go:linkname setProfLabel runtime/pprof.runtime_setProfLabel
func setProfLabel(unsafe.Pointer)

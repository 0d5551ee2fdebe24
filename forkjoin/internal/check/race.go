//go:build race

package check

import (
	"runtime"
	"unsafe"
)

// lingering is how many ended pieces keep their goroutines. The detector drops
// a report whose earlier stack it has lost, and it keeps the history of only a
// few dozen goroutines that have exited.
const lingering = 1024

// Hide makes the race detector ignore the caller's synchronisation until Show.
func Hide() { runtime.RaceDisable() }

// Show undoes Hide.
func Show() { runtime.RaceEnable() }

func (e *edge) release() { runtime.RaceReleaseMerge(unsafe.Pointer(e)) }
func (e *edge) acquire() { runtime.RaceAcquire(unsafe.Pointer(e)) }

package sim

import (
	"errors"
	"runtime"

	identity "github.com/magpie/magpie/internal/goroutine"
)

// Go stands in for the go statement.
func Go(fn func()) { start(fn) }

func start(fn func()) *goroutine {
	current.record(1)
	return current.spawn(current.running.history.with(2), fn)
}

// ID stands in for the id of a thread.
func ID() int64 { return int64(current.running.id) }

// Self stands in for goroutine.Self.
func Self() identity.ID { return identity.ID(current.running.name | 1) }

// AddCleanup stands in for runtime.AddCleanup. Nothing is ever collected.
func AddCleanup[T, S any](*T, func(S), S) (none runtime.Cleanup) { return none }

// These stand in for a system with two processors, no threads and no chance.
func GOMAXPROCS(int) int                   { return 2 }
func LockOSThread()                        {}
func UnlockOSThread()                      {}
func IsMain() bool                         { return false }
func SetName(string) (func() error, error) { return nil, errors.ErrUnsupported }
func Starved(int64) bool                   { return false }
func Random() uint32                       { return 0 }

// InBubble stands in for bubble.Inside.
func InBubble() bool { return false }

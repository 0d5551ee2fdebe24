package forkjoin

import (
	"github.com/magpie/magpie/forkjoin/fault"
	"github.com/magpie/magpie/forkjoin/internal/pool"
)

var (
	// ErrClosed is returned for a run that a closed pool has refused, or that
	// [Pool.Shutdown] has given up waiting for.
	ErrClosed = pool.ErrClosed

	// ErrDeadlock matches every [*DeadlockError] under errors.Is.
	ErrDeadlock = fault.ErrDeadlock
)

// A PanicError reports that a task panicked or called runtime.Goexit.
// See [fault.PanicError].
type PanicError = fault.PanicError

// A DeadlockError is returned by a wait that could never end.
// See [fault.DeadlockError].
type DeadlockError = fault.DeadlockError

// TaskInfo identifies a task in a [DeadlockError]. See [fault.TaskInfo].
type TaskInfo = fault.TaskInfo

package forkjoin

import "github.com/magpie/magpie/forkjoin/internal/engine"

var (
	// ErrClosed is returned for a run that a closed pool has refused.
	ErrClosed = engine.ErrClosed

	// ErrDeadlock matches every [*DeadlockError] under errors.Is.
	ErrDeadlock = engine.ErrDeadlock
)

// A PanicError reports that a task panicked or called runtime.Goexit.
// It unwraps to Value, if that is an error. Its fields are:
//
//	Value any    // what was passed to panic
//	Stack []byte // where it panicked
type PanicError = engine.PanicError

// A DeadlockError is returned by a wait that could never end. Its message has
// a line for each task that says what the task waits for. It has one field:
//
//	Cycle []TaskInfo // Cycle[i] waits for Cycle[i+1], wrapping round
//
// Cycle[0] is the task whose wait was refused.
type DeadlockError = engine.DeadlockError

// TaskInfo identifies a task in a [DeadlockError]. Its fields are:
//
//	Name string // from Task.SetName or executor.WithName, else empty
//	Pool string // the name of its pool or executor
//	Site string // its function, with file and line
type TaskInfo = engine.TaskInfo

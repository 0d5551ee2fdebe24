// Package explain lets the engine fill in the unexported part of a
// fault.DeadlockError, so that package fault need export no constructor.
package explain

// Deadlock records in err, a *fault.DeadlockError, how each task of its cycle
// waits for the next, where that is not by a plain join. Package fault sets it.
var Deadlock func(err error, reasons map[int]string)

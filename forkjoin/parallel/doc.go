// Package parallel provides loops, reductions, searches, sorts and streams that
// spread over the workers of a fork/join pool. There is no grain size to tune.
//
// Every function works on the pool that its context carries (see
// [forkjoin.WithPool]), or else on the default pool, and returns only when none
// of its work is still running. The functions that it is given are called from
// several goroutines at once. They should compute rather than wait: wrap a long
// wait in [forkjoin.Blocking].
//
// A declared wait, in Blocking, a join or Get, lets a spare start another
// iteration. So more calls may be going at once than the pool has workers, by
// default up to 256 more, unless [WithLimit] bounds them.
//
// # Errors
//
// A call gives its whole result or an error. The first error, or the end of the
// context, stops further work from starting. A panic is returned as a
// [*forkjoin.PanicError]. So is [runtime.Goexit], unless it happens on the
// caller's own goroutine, which then ends as usual.
//
// Later panics are joined to the first error, and so is the first real error to
// follow a cancellation or a panic. So test the result with [errors.Is].
//
// # Nesting
//
// A function given to this package may call it again with the same context.
// The inner call shares the pool's workers and needs no other thread. It
// returns its own error, and is stopped by its context, not by a failure of the
// outer call. The context that [ForEach] passes on ends at such a failure.
package parallel

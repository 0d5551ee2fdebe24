// Package scheduler is the worker loop beneath magpie's pools and executors:
// threads, stealing, parking, spares and the monitor. It knows jobs only as pointers.
//
// Most programs need just [Threads] and [SetThreadBudget] from here, and should use
// package forkjoin or executor for the rest.
//
// # Running jobs
//
// Give [New] a [Source], which is a queue of outside work, and call
// [Scheduler.Signal] after adding to it. The Source makes a [Runner] for each
// [Worker]. A running job may [Worker.Push] more. The scheduler does not say when a
// job has finished, so count them yourself, and then call [Scheduler.Stop]. The
// example does all this, and what follows is optional.
//
// A worker runs the jobs in its own deque, newest first. When there are none it
// asks its Runner for outside work, then steals from a few random victims, polls for
// a bounded time, and parks.
//
// # Slots
//
// A scheduler has a number of slots, and a worker holds one while it runs or
// searches. A job that must wait calls [Worker.Block] to give up its slot, so that a
// parked worker or a spare can fill it. [Worker.Unblock] takes one back at once, even
// if that makes too many; the excess park as they finish their jobs.
//
// # Four ways to get a goroutine
//
//   - A worker starts when there is a job for it, and is locked to its thread.
//   - A caller runs a job itself, with a Worker from [Scheduler.Borrow].
//   - A spare is a worker that starts to fill a slot that was given up.
//   - A stand-in, from [Scheduler.Hire], runs one job and ends.
//
// The last three are plain goroutines. But if [Threads] asks for pinning or hooks,
// nothing can be borrowed, and spares and stand-ins have threads as workers do.
//
// # The monitor
//
// One timer, which runs only while something needs it, does all that depends on
// time. It retires idle workers, and calls [Source.Tick] while jobs wait that no
// worker is coming for. The Source may then hire stand-ins for them.
package scheduler

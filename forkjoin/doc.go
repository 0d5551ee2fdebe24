// Package forkjoin runs recursive parallel algorithms on work-stealing workers.
//
// [Run] starts a computation and gives its function a [Task]. With that, it can
// divide its work in two ways.
//
// Branches, made by [Split], [SplitDo], [SplitN], [Both] and [Do], are the cheap way: a
// Split costs a few function calls, and behind [Task.ShouldSplit] a recursion runs
// at nearly serial speed with no cutoff. They may run in parallel or one after
// another, so none may wait for another.
//
// Forks, made by [Fork] and [Task.Go], are tasks in their own right. They can
// start at once on another worker, can fail, and may be joined by any task
// through their [Future]. A join that would close a cycle returns a
// [*DeadlockError] instead of hanging. A [Memo] keeps such a task for each key of
// a recursion over a graph.
//
// Either way, a function is finished only when its branches and forks are, and
// no error or panic is lost: Run returns the first. A task that waits runs
// nothing but the awaited task and what that needs, so it may hold a mutex
// across the wait.
//
// [Async], [Promise], [Then], [Catch], [All], [Any] and [Completed] make and
// combine futures outside that structure. For loops and sorting, see package
// parallel, and to find races between branches, package forkjointest.
package forkjoin

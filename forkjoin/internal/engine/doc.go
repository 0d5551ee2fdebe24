// Package engine is the untyped core of forkjoin, shared with its subpackages.
//
// A [Node] is anything that can be waited for: a run's root, a fork, a stolen
// branch, a stage, a promise, an executor's task. A [Worker] runs nodes. Each
// function that it calls gets a [Task], and each Split in progress a [Frame].
// Frames stay private to their worker, and cost no atomic operation, until
// thieves ask for more.
//
// Two rules keep waits from hanging. A waiter runs the node that it waits for
// if nobody has started it, so it sleeps only on what is already under way.
// And it runs nothing else but that node's descendants, so a task buried on a
// stack is always waiting for the one above it. What is left are true cycles,
// which the wait graph reports.
//
// Locks are taken in this order: the graph's, a Host's, a pool's, then the
// scheduler's or a node's.
package engine

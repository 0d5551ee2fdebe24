// Package engine runs tasks on workers, and makes them wait for one another.
//
// A [Node] is anything that can be waited for: a run's root, a fork, a stolen
// branch, a stage, a promise, an executor's task. A [Worker] runs nodes. Each
// function that it calls gets a [Task], and each split in progress a [Frame].
// The frames of Split stay private to their worker, and cost no atomic operation,
// until thieves ask for more.
//
// Two rules keep waits from hanging. A waiter sees that the node that it waits for
// starts, on its own stack or on a stand-in. And it runs nothing but what that node
// needs, so a task buried on a stack is always waiting for the one above it. What is
// left are true cycles, which the wait graph reports.
//
// Calls between the files run one way, and a test keeps it so. The main ones, roughly
// from the bottom up, are:
//
//   - records: node, worker, thread, group, run, frame, task
//   - results: settle, follow, combination, unread, graph
//   - running: push, sleep, help, exec, serve, split
//   - goroutines: standin, request, watch, rescue, knot, monitor
//   - entry points: wait, fork, call, stop
//
// The engine does not know what kinds of job there are. A new kind is a [Job],
// with an [Owner] if it waits in a queue.
//
// Locks are taken in this order: the wait graph's, an executor's or a pool's,
// then the scheduler's, a node's or a scope's.
package engine

// Package check schedules the work of a checking pool. It knows no task, only
// pieces of work and the results that they wait for.
//
// Pieces that could run at once have different goroutines, so the race detector
// orders them only where they synchronise. They take turns, in an order that a seed
// decides, and the hand-overs are hidden from the detector. It sees these edges and
// no others:
//
//   - from a piece to those that it starts, by the go statement;
//   - from a piece to the parent that waits for it, by a WaitGroup;
//   - from a result to whoever reads it, by the result's own state;
//   - between the users of one worker index.
//
// Hiding covers only synchronisation: the detector still checks plain memory. So
// pieces share none. All the state belongs to one goroutine, the scheduler's,
// which takes requests from a channel. The detector is told that a request
// happens before the scheduler acts on it, but not of the answer, which travels
// in atomics. The scheduler is thus after everything and before nothing.
//
// A piece that blocks on a channel or a lock cannot give up its turn. The
// scheduler notices (stall.go) and sets it loose: it runs freely until its next
// request. From then on the order depends on timing.
//
// In a synctest bubble, a piece that could run waits on a mutex. That is not a
// durable block, so the clock stands still, and the scheduler may end it from
// outside the bubble. Once no piece could run, those that wait for something are
// set loose to block on it, durably.
package check

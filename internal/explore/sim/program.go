package sim

import "fmt"

// Assert fails the schedule unless ok is true.
func Assert(ok bool, format string, args ...any) {
	if !ok {
		current.fail(fmt.Sprintf(format, args...))
	}
}

// Choose returns a number below n. The search tries each.
func Choose(n int) int {
	if n == 1 {
		return 0
	}
	current.steps++
	options := make([]hash, n)
	for i := range options {
		options[i] = current.running.name.with(hash(i))
	}
	i := current.choose(options, 0)
	current.record(hash(i))
	return i
}

// Yield stands for a long computation: a switch here is not a preemption.
func Yield() { current.step(nil, 0) }

// Quiesce waits until every other goroutine has ended or is blocked.
func Quiesce() {
	g := current.running
	g.idling = true
	await(nil)
	g.idling = false
}

// Fixed calls fn, and lets the goroutines come to rest, under one schedule
// only. It spares the search a program's setting up and tearing down.
func Fixed(fn func()) {
	current.fixed = true
	fn()
	Quiesce()
	current.fixed = false
}

// Bug names the seeded bug that is switched on, if any.
var Bug string

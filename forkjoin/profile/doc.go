// Package profile explains where a fork/join program spends its time, and why
// more cores would or would not help.
//
// [Measure] times one run and reports its work, its span and the functions that
// make up the span. [Report.WriteProfile] gives the same to go tool pprof.
// [Handler] serves a live page of pools, executors and waits.
//
// Go's own profiles need nothing from this package. In CPU and goroutine
// profiles, every task has the pprof labels of the context that it was started
// with, wherever it runs, and also "magpie.pool" and, once named, "magpie.task".
// If that context has none, it has those of the goroutine that started it, and
// may lack the two. An execution trace shows each run and each named task as a task.
package profile

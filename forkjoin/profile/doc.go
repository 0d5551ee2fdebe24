// Package profile explains where a fork/join program spends its time, and why
// more cores would or would not help.
//
// [Measure] times one run and reports its work, its span and the functions that
// make up the span. [Report.WriteProfile] gives the same to go tool pprof.
// [Handler] serves a live page of pools, executors and waits.
//
// Go's own profiles need nothing from this package. In CPU and goroutine
// profiles, every task has the pprof labels of the context that it was started
// with, wherever it runs. It also has the label "magpie.pool" and, once named,
// "magpie.task". An execution trace shows each run as a task, and each named
// task as a region.
package profile

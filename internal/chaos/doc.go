// Package chaos holds two soaks over the public API: one of random programs, and
// one of a service that runs for long.
//
// A seed decides a program: its pools and executors, and a tree of functions
// that split, fork, join, chain, submit, fail, cancel and close, and that hold
// locks, fill a sync.OnceValue and sleep across such calls. Only programs that
// must finish are generated. The test checks that each function runs once,
// or not at all where that is allowed and reported; that nothing runs after the
// call that owns it has returned; that every future settles; that no error is
// lost or invented; and that no goroutine or thread is left.
//
// It runs for three seconds by default. To soak, with or without -race:
//
//	go test ./internal/chaos -run Random -cpu 1,2,8,64 -timeout 0 -chaos.for 150s
//
// A failure prints the program and its seed. The seed does not decide the
// interleaving, so a replay runs the one program over and over:
//
//	go test ./internal/chaos -cpu 8 -chaos.seed 1234 -chaos.for 30s
//
// The service takes requests of many kinds, each with its own context, beside
// work in the background that never ends. Its live heap, goroutines and threads
// must stay level after the first tenth of the time. To soak:
//
//	go test ./internal/chaos -v -run Service -timeout 0 -chaos.service 10m
package chaos

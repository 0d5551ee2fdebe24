// Package explore checks the library's protocols, from the deque up to pools and
// executors, under every interleaving, up to a number of preemptions.
//
// It works on the library's own source, which knows nothing of it. The test
// rewrites copies of the files so that their atomics, locks, channels, timers,
// cancellations and goroutines are those of package sim, shrinks a few constants,
// and builds the scenarios command from them with go build -overlay. Each scenario
// must pass. Each seeded bug, switched on alone, must make one fail.
//
//	go test -v ./internal/explore
//	go test -v ./internal/explore -timeout 0 -deeper 1
package explore

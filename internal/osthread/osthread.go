// Package osthread identifies, names, pins and counts operating system threads.
package osthread

import "runtime"

// CanLock reports whether a goroutine can have a thread to itself. On WebAssembly all
// goroutines share one thread, and one count of its locks.
const CanLock = runtime.GOARCH != "wasm"

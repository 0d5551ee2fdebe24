//go:build !linux && !windows

package osthread

// HasID reports whether this system has thread ids.
const HasID = false

// ID returns 0: use GoroutineID instead.
func ID() int64 { return 0 }

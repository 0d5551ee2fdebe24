//go:build !linux

package osthread

// ID returns 0: nothing is known of a thread by its id on this system.
func ID() int64 { return 0 }

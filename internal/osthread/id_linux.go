package osthread

import "golang.org/x/sys/unix"

// ID returns the id of the calling thread.
func ID() int64 { return int64(unix.Gettid()) }

package osthread

import "golang.org/x/sys/windows"

// HasID reports whether this system has thread ids.
const HasID = true

// ID returns the id of the calling thread.
func ID() int64 { return int64(windows.GetCurrentThreadId()) }

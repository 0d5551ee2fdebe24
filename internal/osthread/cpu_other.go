//go:build !linux

package osthread

import "time"

// CPUTime reports that a thread's processor time cannot be known.
func CPUTime(id int64) (time.Duration, bool) { return 0, false }

// Runnable reports that no thread is known to want a processor.
func Runnable(id int64) bool { return false }

// Package bubble tells whether the caller is in a testing/synctest bubble.
package bubble

import "time"

// Inside reports whether the calling goroutine is in a bubble. The clock there
// moves only while every goroutine is blocked, and has no monotonic reading.
func Inside() bool {
	now := time.Now()
	return now == now.Round(0)
}

// Package bubble tells which testing/synctest bubble the caller is in, if any.
package bubble

import (
	"bytes"
	"runtime"
	"time"
)

// MaxQuiet is how long a timer in a bubble may go on firing in vain. One that never
// stopped would hide a deadlock.
const MaxQuiet = 24 * time.Hour

// Inside reports whether the calling goroutine is in a bubble. The clock there
// moves only while every goroutine is blocked, and has no monotonic reading.
func Inside() bool {
	now := time.Now()
	return now == now.Round(0)
}

// ID returns a name for the caller's bubble that no other has had, or "" outside
// one. Go gives it only in the first line of a stack trace, which is slow to make.
func ID() string {
	var buf [128]byte
	header, _, _ := bytes.Cut(buf[:runtime.Stack(buf[:], false)], []byte("\n"))
	_, id, _ := bytes.Cut(header, []byte("synctest bubble "))
	return string(id[:len(id)-len(bytes.TrimLeft(id, "0123456789"))])
}

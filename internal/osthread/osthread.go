// Package osthread identifies, names, pins and counts operating system threads.
package osthread

import (
	"bytes"
	"runtime"
	"strconv"
)

// GoroutineID returns the number of the calling goroutine. It formats the
// stack to learn it, which takes microseconds: prefer ID where it will do.
func GoroutineID() int64 {
	var buf [40]byte
	header := buf[len("goroutine "):runtime.Stack(buf[:], false)]
	digits, _, _ := bytes.Cut(header, []byte(" "))
	id, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		panic("magpie: cannot read the goroutine's number from its stack: " + err.Error())
	}
	return id
}

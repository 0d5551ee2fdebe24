package osthread

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the processor time that the thread with the given id has used,
// and reports whether that can be known.
func CPUTime(id int64) (time.Duration, bool) {
	// The kernel numbers a thread's clock by its inverted id, above three bits
	// that say "of a thread" and "by the scheduler's count".
	var t unix.Timespec
	if id <= 0 || unix.ClockGettime(^int32(id)<<3|0b110, &t) != nil {
		return 0, false
	}
	return time.Duration(t.Nano()), true
}

// Runnable reports whether the thread is known to have a processor or to want one.
func Runnable(id int64) bool {
	stat, _ := os.ReadFile("/proc/self/task/" + strconv.FormatInt(id, 10) + "/stat")
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(afterName, []byte(" R"))
}

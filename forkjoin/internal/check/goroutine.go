package check

import (
	"bytes"
	"runtime"
	"strconv"
)

// This file reads the headers of stack traces, which look like
//
//	goroutine 7 [chan receive (durable), synctest bubble 1]:

// goroutineNumber returns the number by which stack traces know the caller.
func goroutineNumber() int64 {
	var buf [40]byte
	digits, _, _ := bytes.Cut(buf[len("goroutine "):runtime.Stack(buf[:], false)], []byte(" "))
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}

// dumpStacks returns the stacks of all goroutines, in buf if they fit.
func dumpStacks(buf []byte) []byte {
	for buf = buf[:cap(buf)]; ; buf = make([]byte, 4*len(buf)+64<<10) {
		if n := runtime.Stack(buf, true); n < len(buf) {
			return buf[:n]
		}
	}
}

// An activity is what a goroutine is doing.
type activity uint8

const (
	busy    activity = iota // computing, or held up by the Go runtime
	paused                  // waiting for what may well come unaided
	blocked                 // waiting for another goroutine
)

var activities = []struct {
	prefix string
	activity
}{
	{"chan ", blocked},
	{"select", blocked},
	{"sync.Cond", blocked},
	{"sync.WaitGroup", blocked},
	{"synctest", blocked},
	{"sleep (durable)", blocked},
	{"sleep", paused},
	{"sync.", paused},
	{"IO wait", paused},
	{"syscall", paused},
}

// activityOf returns what the goroutine with the given id is doing in dump.
func activityOf(dump []byte, id int64) activity {
	_, trace, _ := bytes.Cut(dump, []byte("\n\ngoroutine "+strconv.FormatInt(id, 10)+" "))
	_, trace, _ = bytes.Cut(trace, []byte("["))
	for _, a := range activities {
		if bytes.HasPrefix(trace, []byte(a.prefix)) {
			return a.activity
		}
	}
	if _, frames, _ := bytes.Cut(trace, []byte("\n")); bytes.HasPrefix(frames, []byte("runtime.Gosched(")) {
		return paused
	}
	return busy
}

package sim

import (
	"context"
	"errors"
	"time"
)

// Go stands in for the go statement.
func Go(fn func()) {
	current.record(1)
	current.spawn(current.running.history.with(2), fn)
}

// ID stands in for the ids of threads and of goroutines.
func ID() int64 { return int64(current.running.id) }

// These stand in for a system with two processors, no threads and no chance.
func GOMAXPROCS(int) int                   { return 2 }
func LockOSThread()                        {}
func UnlockOSThread()                      {}
func IsMain() bool                         { return false }
func SetName(string) (func() error, error) { return nil, errors.ErrUnsupported }
func Random() uint32                       { return 0 }

// Timer stands in for time.Timer. It fires only in Elapse, so that a timeout
// cannot hide a lost wake-up.
type Timer struct {
	C     <-chan time.Time
	c     chan time.Time
	fn    func()
	armed bool
}

// NewTimer stands in for time.NewTimer.
func NewTimer(d time.Duration) *Timer { return AfterFunc(d, nil) }

// AfterFunc stands in for time.AfterFunc.
func AfterFunc(_ time.Duration, fn func()) *Timer {
	c := make(chan time.Time, 1)
	t := &Timer{C: c, c: c, fn: fn}
	t.arm(true)
	return t
}

func (t *Timer) Reset(time.Duration) bool { return t.arm(true) }
func (t *Timer) Stop() bool               { return t.arm(false) }

func (t *Timer) arm(on bool) (was bool) {
	await(nil)
	if len(t.c) > 0 {
		<-t.c
		t.armed = true
	}
	if was, t.armed = t.armed, on; on {
		current.timers = append(current.timers, t)
	}
	current.clock.mark()
	return was
}

// Now and Since read a clock that moves only in Elapse.
func Now() time.Time                  { return time.Unix(1e9, 0).Add(current.elapsed()) }
func Since(t time.Time) time.Duration { return Now().Sub(t) }

func (r *run) elapsed() time.Duration {
	r.record(hash(r.hours))
	return time.Duration(r.hours) * time.Hour
}

// Elapse lets an hour pass, and fires every timer that is running.
func Elapse() {
	await(nil)
	current.clock.mark()
	current.hours++
	for _, t := range current.timers {
		switch {
		case !t.armed:
		case t.fn != nil:
			Go(t.fn)
		default:
			t.c <- time.Time{}
			channel(t.c).mark()
		}
		t.armed = false
	}
}

// AfterContext stands in for context.AfterFunc.
func AfterContext(ctx context.Context, fn func()) (stop func() bool) {
	var taken Bool
	Go(func() {
		await(func() bool { return taken.v || ctx.Err() != nil })
		if !taken.Swap(true) {
			fn()
		}
	})
	return func() bool { return !taken.Swap(true) }
}

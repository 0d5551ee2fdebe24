package sim

import "time"

// Timer stands in for time.Timer. It fires only in Advance, so that a timeout
// cannot hide a lost wake-up.
type Timer struct {
	C     <-chan time.Time
	c     chan time.Time
	fn    func()
	due   time.Duration
	armed bool
}

// NewTimer stands in for time.NewTimer.
func NewTimer(d time.Duration) *Timer { return AfterFunc(d, nil) }

// AfterFunc stands in for time.AfterFunc.
func AfterFunc(d time.Duration, fn func()) *Timer {
	c := make(chan time.Time, 1)
	t := &Timer{C: c, c: c, fn: fn}
	current.timers = append(current.timers, t)
	t.Reset(d)
	return t
}

func (t *Timer) Reset(d time.Duration) bool { return t.arm(true, d) }
func (t *Timer) Stop() bool                 { return t.arm(false, 0) }

func (t *Timer) arm(on bool, d time.Duration) (was bool) {
	await(nil)
	if len(t.c) > 0 {
		<-t.c
		t.armed = true
	}
	was, t.armed, t.due = t.armed, on, current.now+d
	current.clock.mark()
	return was
}

// Now and Since read a clock that moves only in Advance.
func Now() time.Time {
	start := time.Unix(1e9, 0)
	if current == nil {
		return start // a package is being initialized
	}
	current.record(hash(current.now))
	return start.Add(current.now)
}

func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Elapse lets an hour pass.
func Elapse() { Advance(time.Hour) }

// Advance moves the clock, and fires every timer that is then due.
func Advance(d time.Duration) {
	await(nil)
	r := current
	r.clock.mark()
	r.now += d
	for _, t := range r.timers {
		if !t.armed || t.due > r.now {
			continue
		}
		if t.armed = false; t.fn != nil {
			Go(t.fn)
		} else {
			t.c <- time.Time{}
			channel(t.c).mark()
		}
	}
}

// NextTimer returns how soon a timer is due, and whether any is running.
func NextTimer() (d time.Duration, running bool) {
	for _, t := range current.timers {
		if left := max(t.due-current.now, 0); t.armed && (!running || left < d) {
			d, running = left, true
		}
	}
	return d, running
}

// Timers returns the number of timers that are running.
func Timers() (n int) {
	for _, t := range current.timers {
		if t.armed {
			n++
		}
	}
	return n
}

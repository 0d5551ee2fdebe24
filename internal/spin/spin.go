// Package spin polls briefly before a goroutine goes to sleep.
//
// Waking a goroutine that is locked to its thread takes some 60 µs, so a short
// wait is better spent polling. Polls are counted, not timed, because the
// clock stands still inside a testing/synctest bubble. They never call
// runtime.Gosched, which costs a locked goroutine as much as sleeping.
//
// Between goroutines that are not locked, a long poll is a loss. They wake one
// another in a microsecond, but a goroutine that the poller has just woken waits for
// the poller's processor, and Go takes some 60 µs to move it to another.
package spin

import (
	"runtime"
	"sync/atomic"
)

const (
	// pauseLoops makes a round last about 100 ns: long enough to leave the
	// polled cache line to its writer, short against a hand-off.
	pauseLoops = 256

	// maxRounds outlasts one wake-up. With less, two goroutines that wait for
	// each other in turn never get back from sleeping to polling. It was set
	// by the Submit-then-Get benchmark.
	maxRounds = 2048

	// briefRounds outlasts the wake-up of a goroutine that is not locked. It was
	// set by round trips to an Unlocked executor, through a future and a channel.
	briefRounds = 32

	// A budget halves with each failure, at most maxShift times, and every
	// probeEvery failures in a row it tries the full length again. These set
	// the CPU that a pool uses under one task a millisecond.
	maxShift   = 7
	probeEvery = 64
)

// Pause busy-waits for one round.
//
//go:noinline
func Pause() {
	for range pauseLoops {
	}
}

// Limit returns how many goroutines may usefully poll at once: half the
// processors, so none when there is only one.
func Limit() int32 {
	if n := limit.Load(); n > 0 {
		return n
	}
	return refresh()
}

// limit is refreshed after each failure rather than on each use, because
// reading GOMAXPROCS takes the runtime's global lock.
var limit atomic.Int32

func refresh() int32 {
	n := int32(runtime.GOMAXPROCS(0) / 2)
	if limit.Load() != n {
		limit.Store(n)
	}
	return n
}

// A Budget polls for less time while polling has not been paying off.
// The zero Budget is ready, and is safe for concurrent use.
type Budget struct {
	failures atomic.Uint32 // in a row
}

// Until polls done until it returns true or the budget is spent, and reports
// which. brief says that neither the caller nor whoever it waits for is locked.
func (b *Budget) Until(brief bool, done func() bool) bool {
	if Limit() == 0 {
		return false
	}
	failures := b.failures.Load()
	rounds := maxRounds
	if brief {
		rounds = briefRounds
	}
	if failures%probeEvery != 0 {
		rounds >>= min(failures, maxShift)
	}
	for range rounds {
		Pause()
		if done() {
			if failures != 0 {
				b.failures.Store(0)
			}
			return true
		}
	}
	if b.failures.Store(failures + 1); rounds > 0 {
		refresh()
	}
	return false
}

// Restore gives the budget its full length again.
func (b *Budget) Restore() { b.failures.Store(0) }

// Late follows a poll that succeeded only after the given rounds, in which a sleep would
// have delayed nobody. If sleeping would have cost less, it shortens the budget to match.
func (b *Budget) Late(rounds int) {
	const shift = 3 // leaves about the processor time of a locked thread's sleep and wake-up
	if rounds > maxRounds>>shift {
		b.failures.Store(shift)
	}
}

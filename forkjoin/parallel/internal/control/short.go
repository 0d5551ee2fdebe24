package control

import (
	"context"
	"time"
)

// Epoch lets the monotonic clock be read alone, at half the price of time.Now.
var Epoch = time.Now()

// The user's function is slow, and worth a run however short the input, if its
// calls take more than slowCall each and runCost besides.
const (
	slowCall = 250 * time.Nanosecond
	runCost  = 10 * time.Microsecond
)

// Short reports whether a call may do its n elements without a run, given the fewest
// that would repay one. On a checking pool any two need one.
func Short(ctx context.Context, n, long int) bool { return n < long && (n < 2 || !Checking(ctx)) }

// WhileQuick passes step the ranges of a short loop over n indexes, in order, on
// the caller and at most KeyBatch at a time. It stops once the steps prove slow,
// and returns the first index left undone, for the caller to share out in a run.
// That is 0 on a checking pool.
func WhileQuick(sc Scope, n int, step func(lo, hi int)) (done int) {
	if !Short(sc.Ctx, n, n+1) {
		return 0
	}
	// A look at the clock costs as much as several quick calls, so the looks
	// grow sixteen times further apart, up to a limit.
	start := time.Since(Epoch)
	for look := 1; ; look = min(16*look, look+PollEvery) {
		for end := min(look, n); done < end; {
			lo := done
			done = min(done+KeyBatch, end)
			step(lo, done)
		}
		if done == n || time.Since(Epoch)-start > runCost+time.Duration(done)*slowCall || sc.Stopped() {
			return done
		}
	}
}

const (
	// PollEvery is the number of elements that a linear pass handles between
	// looks at its scope.
	PollEvery = 1024

	// KeyBatch is the number of keys that are extracted, hashed and looked up
	// together, so that each is a tight loop whose cache misses overlap.
	KeyBatch = 64
)

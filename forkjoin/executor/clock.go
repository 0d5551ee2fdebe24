package executor

import "time"

// Reading the clock costs as much as running a small task. So unless OnDone is
// set, only some waits are measured, and tasks that arrive in a rush share a
// reading. Every method of Executor in this file but now needs e.mu.

const (
	// QueueWait counts the first sampleFirst waits, and then one in sampleEvery.
	sampleFirst = 128
	sampleEvery = 31

	// rush is the gap between two readings below which the next is shared by
	// twice as many tasks. Above it, the clock is under 1% of their cost.
	rush = 20 * time.Microsecond

	// statsGrain is how long Stats goes on using one reading, so that two
	// snapshots of one state, taken together, are equal.
	statsGrain = time.Millisecond
)

// A stamp says when a wait began, and in its lowest bit whether the wait is
// one that QueueWait counts. The zero stamp means that none has begun.
type stamp int64

func (s stamp) time() time.Duration { return time.Duration(s>>1) - 1 }
func (s stamp) sampled() bool       { return s&1 != 0 }

// A clock holds the readings that an executor shares.
type clock struct {
	stamps       uint64        // made so far
	last         time.Duration // for stamps
	shares, left int           // how many more stamps were to use last, and still may
	shown        time.Duration // for Stats
}

func (e *Executor) now() time.Duration { return time.Since(e.epoch) }

// sample returns the stamp for a wait that begins now. If it is not sampled, it
// may be early.
func (e *Executor) sample() stamp {
	c := &e.clock
	var sampled stamp
	if c.stamps < sampleFirst || c.stamps%sampleEvery == 0 || e.cfg.OnDone != nil {
		sampled = 1
	}
	c.stamps++
	if c.left--; c.left < 0 || sampled != 0 {
		now := e.now()
		if c.shares = min(2*c.shares+1, sampleEvery); now-c.last > rush {
			c.shares = 0
		}
		c.last, c.left = now, c.shares
	}
	return stamp(c.last+1)<<1 | sampled
}

// stampBehind is sample for a task with n others ahead of it. The first in line
// gets a reading of its own, since the last one may be of any age.
func (e *Executor) stampBehind(n int) stamp {
	if n == 0 {
		e.clock.left = 0
		e.entry.Queued()
	}
	return e.sample()
}

// observe ends a wait. If that was sampled, it counts it and returns the time.
func (e *Executor) observe(since stamp) (now time.Duration) {
	if since.sampled() {
		now = e.now()
		e.waits.add(now - since.time())
	}
	return now
}

// oldest returns the queued task that came first, or the zero entry.
func (e *Executor) oldest() (en entry) {
	if e.queue.live > 0 {
		en = *e.queue.oldest()
	}
	if l := e.inDeques.Front(); l != nil && (en.since == 0 || l.Value.since < en.since) {
		en = entry{task: l.Value, since: l.Value.since}
	}
	return en
}

// oldestQueued returns how long the oldest queued task has waited.
func (e *Executor) oldestQueued() time.Duration {
	since := e.oldest().since
	if since == 0 {
		return 0
	}
	c := &e.clock
	if now := e.now(); e.cfg.OnDone != nil || now-c.shown >= statsGrain || c.shown <= since.time() {
		c.shown = now
	}
	return c.shown - since.time()
}

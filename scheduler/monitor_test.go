package scheduler_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ticksAfter lets d pass, and returns the number of ticks so far.
func (c *crew) ticksAfter(d time.Duration) int {
	time.Sleep(d)
	synctest.Wait()
	return int(c.ticks.Load())
}

func TestTheMonitorRestsWhileNoJobWaits(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		c.occupy(t, 1)
		synctest.Wait()
		c.do(nothing)
		assert.Zero(t, c.ticksAfter(time.Hour))
	})
}

func TestAJobWithNoWorkerBringsATick(t *testing.T) {
	for name, leave := range map[string]func(*crew, *worker){
		"outside": func(c *crew, _ *worker) { c.submit(nothing) },
		"pushed":  func(_ *crew, w *worker) { push(w, nothing) },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
				w := c.borrow(0, false)
				defer w.Leave()
				leave(c, w)
				assert.Equal(t, 1, c.ticksAfter(scheduler.Tick))
				assert.Equal(t, 1, c.ticksAfter(time.Hour), "the Source has asked for no more")
			})
		})
	}
}

func TestTheEarliestWatchCountsAndTickSetsTheNext(t *testing.T) {
	bubble(t, config{Workers: 1}, func(t *testing.T, c *crew) {
		again := func() time.Duration { return time.Hour }
		c.onTick.Store(&again)
		for _, d := range []time.Duration{time.Minute, time.Second, time.Minute, scheduler.Never} {
			c.Watch(d)
		}
		assert.Equal(t, 0, c.ticksAfter(time.Second-1))
		assert.Equal(t, 1, c.ticksAfter(1))
		assert.Equal(t, 1, c.ticksAfter(time.Hour-1))
		assert.Equal(t, 2, c.ticksAfter(1))
		c.finish()
		c.Watch(0)
		assert.Equal(t, 2, c.ticksAfter(2*time.Hour))
	})
}

func TestAQuietCallWakesNobodyAndTakesNoSlot(t *testing.T) {
	bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
		w := c.Borrow(0, false)
		assert.True(t, w.Hush())
		assert.False(t, w.Hush())
		w.Offer(new(job(nothing)))
		synctest.Wait()
		assert.Equal(t, 2, c.Free())
		assert.True(t, w.Retract())
		w.Unhush()
		assert.False(t, w.Quiet())
		w.Leave()
		assert.Equal(t, 1, c.ticksAfter(time.Hour))
		assert.Zero(t, c.Stats().Wakeups)
	})
}

func TestTheOffersOfAQuietWorkerAreAnnounced(t *testing.T) {
	for name, end := range map[string]func(*worker){
		"by the monitor": func(*worker) { time.Sleep(2 * scheduler.Tick) },
		"by Announce":    (*worker).Announce,
		"by Push":        func(w *worker) { push(w, nothing) },
		"by Block":       func(w *worker) { w.Block(); w.Unblock() },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, config{Workers: 2}, func(t *testing.T, c *crew) {
				w, g := c.Borrow(0, false), newGate(t)
				defer w.Leave()
				w.Hush()
				w.Offer(new(job(g.opener)))
				require.False(t, g.opened())
				end(w)
				assert.True(t, g.opened())
				assert.False(t, w.Quiet())
				assert.False(t, w.Retract())
				assert.Equal(t, 1, c.Free())
			})
		})
	}
}

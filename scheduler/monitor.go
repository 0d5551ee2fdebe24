package scheduler

import (
	"sync"
	"sync/atomic"
	"time"
)

// No job may be left with neither a worker nor a tick to come for it.
//
// Whoever leaves a job waiting, for want of a slot or on purpose, then reads soon,
// and sets the timer if that is false. A tick does the reverse: it clears soon, then
// looks for such jobs, and sets the timer again if it finds any. So at least one side
// sees the other, and with nothing to watch there is no timer and no goroutine.

// Tick is how soon the monitor looks at a job that was left waiting. It trades that
// job's delay against the cost of a look, which is some 3% of a processor at this rate.
const Tick = 2 * time.Millisecond

// A monitor is a scheduler's one timer. Its times count from origin.
type monitor[J any] struct {
	origin time.Time // fixed

	// Written under mu.
	soon atomic.Bool  // due is at most a Tick away
	due  atomic.Int64 // when the timer will fire, or Never

	mu     sync.Mutex // taken after any other lock
	timer  *time.Timer
	target *atomic.Pointer[Scheduler[J]] // of the timer, which Go may keep long after Stop

	ticking sync.Mutex // held during a tick, and taken before any other lock
}

// init makes the timer now, so that it belongs to the synctest bubble, if any, that
// the scheduler does.
func (m *monitor[J]) init(s *Scheduler[J]) {
	target := new(atomic.Pointer[Scheduler[J]])
	target.Store(s)
	m.origin, m.target = time.Now(), target
	m.due.Store(int64(Never))
	m.timer = time.AfterFunc(time.Hour, func() {
		if s := target.Load(); s != nil {
			s.tick()
		}
	})
	m.timer.Stop()
}

func (m *monitor[J]) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer.Stop()
	m.target.Store(nil)
}

// Now returns the time since New.
func (s *Scheduler[J]) Now() time.Duration { return time.Since(s.monitor.origin) }

// later returns the time that comes d after now, or Never.
func later(now, d time.Duration) time.Duration { return now + min(d, Never-max(now, 0)) }

// Watch makes sure that the Source's Tick is called within d.
func (s *Scheduler[J]) Watch(d time.Duration) {
	m := &s.monitor
	if d == Never || d >= Tick && m.soon.Load() {
		return
	}
	// In a synctest bubble, a timer of zero can crash the race detector:
	// go.dev/issue/78156.
	d = max(d, 1)
	due := int64(later(s.Now(), d))
	if d > Tick && m.due.Load() <= due {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if due < m.due.Load() && m.target.Load() != nil {
		m.due.Store(due)
		m.timer.Reset(d)
	}
	if d <= Tick {
		m.soon.Store(true)
	}
}

// alert follows a job's being left to wait.
func (s *Scheduler[J]) alert() {
	if !s.monitor.soon.Load() {
		s.Watch(Tick)
	}
}

func (s *Scheduler[J]) tick() {
	m := &s.monitor
	m.ticking.Lock()
	defer m.ticking.Unlock()
	m.mu.Lock()
	m.due.Store(int64(Never))
	m.soon.Store(false)
	m.mu.Unlock()

	s.endNap()
	next := min(s.rouse(), s.expire())
	if s.searching.Load() == 0 && s.free.Load() > 0 && s.backlog(1) > 0 {
		s.wake(1) // others may have given threads back to the budget
	}
	s.Watch(min(next, s.src.Tick()))
}

// rouse announces the jobs of each worker that has been quiet since the last tick.
// It returns how soon to look again.
func (s *Scheduler[J]) rouse() (next time.Duration) {
	next = Never
	for w := range s.table.all() {
		switch mode := w.mode.Load(); {
		case mode&quiet == 0:
		case mode&overdue == 0:
			// If this fails the worker is no longer quiet, and will alert when it next is.
			w.mode.CompareAndSwap(mode, mode|overdue)
			next = Tick / 2
		case !w.announce(mode):
			next = Tick / 2
		}
	}
	return next
}

// expire wakes the workers that have been parked for long enough, so that they can
// retire. It returns how soon the next will have been.
func (s *Scheduler[J]) expire() (next time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, now := Never, s.Now()
	for l := s.idle.Front(); l != nil; {
		w := l.Value
		switch l = s.idle.Next(l); {
		case w.dormant || w.until == Never:
		case w.until > now:
			next = min(next, w.until-now)
		default:
			s.evict(w)
		}
	}
	return next
}

// evict wakes the listed worker w to retire, and reports whether it could. One that
// is lent asks for a tick when it comes back. s.mu is held.
func (s *Scheduler[J]) evict(w *Worker[J]) bool {
	// Set, then take. Leave parks, then looks.
	if w.expired.Store(true); !w.take() {
		return false
	}
	s.free.Add(-1)
	s.markBusy(w)
	s.searching.Add(1)
	w.wakeup <- false
	return true
}

package scheduler

import (
	"runtime"
	"runtime/debug"

	"github.com/magpie/magpie/internal/osthread"
)

// newWorker adds a worker to the table. s.mu is held.
func (s *Scheduler[J]) newWorker(k kind) *Worker[J] {
	w := &Worker[J]{s: s, kind: k, wakeup: make(chan struct{}, 1)}
	w.idle.Value, w.offers.oldest = w, &w.oldest
	w.offers.reset()
	s.table.add(w)
	w.runner = s.src.NewRunner(w)
	s.count[k]++
	s.live++
	s.updateWakeable()
	return w
}

// remove undoes newWorker, for a worker that the caller has. s.mu is held.
func (s *Scheduler[J]) remove(w *Worker[J]) {
	w.withdraw()
	s.idle.Remove(&w.idle)
	s.table.remove(w)
	last := w.stats()
	last.Queued = 0 // nobody can take what is left in its deque
	s.past.add(last)
	s.count[w.kind]--
	s.live--
	s.updateWakeable()
	s.closeIfStopped()
}

// finish frees the slot of a worker whose goroutine is ending. It removes the
// worker, unless that is to lie dormant until it is needed again.
func (s *Scheduler[J]) finish(w *Worker[J]) {
	w.setAdded(false)
	s.mu.Lock()
	s.free.Add(1)
	if w.kind == permanent && !w.retired && !s.stopping.Load() && s.count[permanent] <= int(s.slots.Load()) {
		w.dormant = true
		s.markIdle(w)
	} else {
		w.retire()
		s.remove(w)
	}
	s.mu.Unlock()
	s.lastLook()
}

// startInSlot starts a new worker, whether or not a slot is free. s.mu is held.
func (s *Scheduler[J]) startInSlot(k kind, job *J, started chan<- error) error {
	w, err := s.prepare(k)
	if err == nil {
		_, forced := s.takeSlot(true)
		w.setAdded(forced && job != nil)
		w.start(job, started)
	}
	return err
}

// prepare makes a worker that has a thread from the budget. s.mu is held.
func (s *Scheduler[J]) prepare(k kind) (*Worker[J], error) {
	if s.stopping.Load() {
		return nil, errStopped
	}
	if err := s.hold(s.threads+1, s.reserved); err != nil {
		return nil, err
	}
	return s.newWorker(k), nil
}

// start gives w, which has a slot, a goroutine. Given a job, the worker runs only
// that. Given a channel, it reports there once it is ready. s.mu is held.
func (w *Worker[J]) start(job *J, started chan<- error) {
	if job == nil {
		w.s.searching.Add(1)
	}
	if started != nil {
		w.started.Store(&started)
	} else {
		w.s.past.Wakeups++
	}
	go w.live(life[J]{only: job})
}

// announce tells New, if it is waiting, that the worker is ready or has failed.
func (w *Worker[J]) announce(err error) (heard bool) {
	if w.started.Load() == nil {
		return false
	}
	*w.started.Swap(nil) <- err
	return true
}

// A life is what one of a worker's goroutines passes to the next.
type life[J any] struct {
	only      *J            // the job of a worker made by Assign
	hookExits int           // times in a row that OnStart called Goexit
	moved     chan struct{} // closed once the next has locked another thread
}

// live is the body of a worker's goroutine. If a job or the start hook calls
// runtime.Goexit, it starts a successor as it unwinds.
func (w *Worker[J]) live(l life[J]) {
	s := w.s
	threads := s.cfg.Threads
	if !threads.Unlocked {
		runtime.LockOSThread()
		if l.moved != nil {
			close(l.moved)
			l.moved = nil
		}
		if osthread.IsMain() {
			// Occupy the main thread until a successor has taken another.
			l.moved = make(chan struct{})
			go w.live(l)
			<-l.moved
			runtime.UnlockOSThread()
			return
		}
	}

	finished, looped := false, false
	defer func() {
		if !finished {
			if looped {
				s.searching.Add(1) // the successor begins as every worker does
			}
			go w.live(l)
			return
		}
		s.finish(w)
	}()
	if !threads.Unlocked {
		defer w.dressThread()()
	}
	w.runner.Start()
	defer w.runner.Stop()

	// A start hook that always exits gets two tries, not an endless number.
	if l.hookExits++; l.hookExits <= 2 && threads.OnStart != nil {
		w.onStart(l.only == nil)
	}
	l.hookExits = 0
	if threads.OnStop != nil {
		defer w.onStop()
	}

	if l.only != nil {
		finished = true
		w.runner.Run(l.only)
		return
	}
	looped = true
	w.loop()
	finished = true
}

// onStart calls the start hook. That may be slow, so meanwhile the worker does
// not count as searching, which would keep others from being woken.
func (w *Worker[J]) onStart(searching bool) {
	if searching {
		w.s.searching.Add(-1)
		defer w.s.searching.Add(1)
		w.s.lastLook()
	}
	w.hook("OnStart", w.s.cfg.Threads.OnStart)
}

// onStop calls the stop hook, without the slot that others may need meanwhile.
// The start hook keeps its slot, or a slow one would start spare after spare.
func (w *Worker[J]) onStop() {
	w.Block()
	defer w.Unblock()
	w.hook("OnStop", w.s.cfg.Threads.OnStop)
}

// hook calls fn, and logs a panic or Goexit.
func (w *Worker[J]) hook(name string, fn func(int)) {
	returned := false
	defer func() {
		if returned {
			return
		}
		cause := recover()
		if cause == nil {
			cause = "runtime.Goexit"
		}
		w.s.logger().Error("magpie: "+name+" hook panicked", "pool", w.s.cfg.Name, "worker", w.index,
			"panic", cause, "stack", string(debug.Stack()))
	}()
	fn(w.index)
	returned = true
}

package scheduler

import (
	"runtime"
	"runtime/debug"

	"github.com/magpie/magpie/internal/osthread"
)

// newWorker adds a worker to the table, with a thread from the budget if it needs
// one. s.mu is held.
func (s *Scheduler[J]) newWorker(k kind) (*Worker[J], error) {
	if s.stopping.Load() {
		return nil, errStopped
	}
	locked := !s.cfg.Threads.Unlocked && (k <= spawned || s.cfg.Threads.custom())
	if locked {
		if err := s.hold(s.threads+1, s.reserved); err != nil {
			return nil, err
		}
	}
	w := &Worker[J]{s: s, kind: k, locked: locked, budgeted: locked}
	if k < temporary {
		w.wakeup = make(chan bool, 1)
	}
	w.idle.Value, w.offers.oldest = w, &w.oldest
	w.offers.reset()
	s.table.add(w, s.src.NewRunner)
	s.count[k]++
	s.live++
	s.updateWakeable()
	return w, nil
}

// release gives w's thread back to the budget, if it has one. s.mu is held.
func (s *Scheduler[J]) release(w *Worker[J]) {
	if w.budgeted {
		w.budgeted = false
		s.hold(s.threads-1, s.reserved)
	}
}

// remove undoes newWorker, for a worker that the caller has. s.mu is held.
func (s *Scheduler[J]) remove(w *Worker[J]) {
	s.release(w)
	s.idle.Remove(&w.idle)
	s.table.remove(w)
	s.past.add(Stats{Steals: w.steals.Load(), FailedSteals: w.failedSteals.Load()})
	s.count[w.kind]--
	s.live--
	s.updateWakeable()
	s.closeIfStopped()
}

// finish frees the slot of a worker whose goroutine is ending. It removes the
// worker, unless that is to lie dormant until it is needed again.
func (s *Scheduler[J]) finish(w *Worker[J]) {
	s.mu.Lock()
	if w.mode.Swap(0)&slotted != 0 {
		s.free.Add(1)
	}
	if w.kind == permanent && !s.stopping.Load() && s.count[permanent] <= int(s.slots.Load()) {
		w.dormant = true
		s.markIdle(w)
	} else {
		s.remove(w)
	}
	s.mu.Unlock()
	s.lastLook()
	if w.kind >= standIn && s.cfg.Workers > 0 && s.searching.Load() == 0 && s.backlog(1) > 0 {
		s.Watch(0) // another may take its place
	}
}

// start starts the loop of w, for which the caller has taken a slot. s.mu is held.
func (w *Worker[J]) start() {
	w.s.searching.Add(1)
	w.mode.Store(slotted)
	go w.live(life{})
}

// report tells New, if it is waiting, that the worker is ready or has failed.
func (w *Worker[J]) report(err error) (heard bool) {
	if w.started.Load() == nil {
		return false
	}
	*w.started.Swap(nil) <- err
	return true
}

// A life is what one of a worker's goroutines passes to the next.
type life struct {
	only      func()        // the job of a stand-in
	hookExits int           // times in a row that OnStart called Goexit
	moved     chan struct{} // closed once the next has locked another thread
}

// live is the body of a worker's goroutine. If a job or the start hook calls
// runtime.Goexit, it starts a successor as it unwinds.
func (w *Worker[J]) live(l life) {
	s := w.s
	threads := s.cfg.Threads
	if w.locked {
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
	if w.locked {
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
		defer w.drain()
		l.only()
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

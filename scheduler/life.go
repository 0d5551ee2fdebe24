package scheduler

import (
	"runtime"
	"runtime/debug"

	"github.com/magpie/magpie/internal/osthread"
)

// newWorker adds a worker that holds a slot. s.mu is held.
func (s *Scheduler[J]) newWorker(k kind) *Worker[J] {
	w := &Worker[J]{s: s, kind: k, wakeup: make(chan struct{}, 1)}
	w.idle.Value = w
	s.table.add(w)
	w.runner = s.src.NewRunner(w)
	if k == spare {
		s.spares++
	}
	s.live++
	s.addFree(-1)
	return w
}

// removeWorker undoes newWorker.
func (s *Scheduler[J]) removeWorker(w *Worker[J]) {
	w.withdraw()
	s.mu.Lock()
	s.table.remove(w)
	s.past.add(w.stats())
	if w.kind == spare {
		s.spares--
	}
	s.live--
	s.addFree(1)
	s.closeIfStopped()
	s.mu.Unlock()
	s.lastLook()
}

// start starts a worker on a new goroutine. Given a job, the worker runs only
// that. Given a channel, it reports there once it is ready. s.mu is held.
func (s *Scheduler[J]) start(k kind, job *J, started chan<- error) error {
	if s.stopping.Load() {
		return errStopped
	}
	if err := s.hold(s.threads+1, s.reserved); err != nil {
		return err
	}
	if job == nil {
		s.searching.Add(1)
	}
	w := s.newWorker(k)
	if started != nil {
		w.started.Store(&started)
	} else {
		s.past.Wakeups++
	}
	go w.live(life[J]{only: job})
	return nil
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
	only      *J            // the job of a worker made by Dispatch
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
		w.Retire()
		s.removeWorker(w)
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

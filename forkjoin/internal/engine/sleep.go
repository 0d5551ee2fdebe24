package engine

// plain sleeps as a goroutine that is no task.
func (s *sleep) plain() {
	wr := s.waiter
	if s.wants != nil {
		graph.mu.Lock()
		s.request()
		graph.mu.Unlock()
		defer func() {
			graph.mu.Lock()
			defer graph.mu.Unlock()
			s.withdraw()
		}()
	}
	select {
	case <-wr.bell.c:
	case <-wr.done:
	}
}

// request lists what the sleeper wants, and withdraw undoes that. The graph's lock is held.
func (s *sleep) request() {
	if g, wr := s.wants, s.waiter; g != nil {
		wr.wanted, wr.request.Value = s.wanted, wr
		g.requests.PushBack(&wr.request)
		// A pool with a queue has a tick to come already.
		if g.executor && s.wanted == nil && wr.w != nil || !g.executor && !g.attended() {
			g.sched.Watch(tick)
		}
	}
}

func (s *sleep) withdraw() {
	if g, wr := s.wants, s.waiter; g != nil {
		g.requests.Remove(&wr.request)
		wr.wanted = nil
	}
}

// sleep blocks until w's bell rings or the wait's context ends. Unless it is only dozing, w
// gives up its slot meanwhile.
func (w *Worker) sleep(from *sleep) {
	s, th := &w.asleep.sleep, w.thread
	var done <-chan struct{}
	if from.waiter != nil {
		done = from.waiter.done
	}
	w.trim()
	w.asleep.begin(from, w)
	defer w.asleep.end()
	th.shown.sleeper.Store(w)
	defer th.shown.sleeper.Store(nil)
	defer w.alarm.rung.Store(false)
	if suspect := s.mayKnot(); suspect || th.home != nil || s.wants != nil || graph.suspects.Load() > 0 {
		graph.sleep(s, suspect)
		defer graph.wake(s, suspect)
	}
	w.showAwaited(s.needs)
	defer w.showAwaited(needs{})
	switch g := w.group; {
	case s.dozing:
		w.sched.Announce()
		g.dozing.Add(1)
		defer g.dozing.Add(-1)
		g.sched.Watch(tick / 2)
	case s.needs.root != nil && !g.Spares:
		g.helpers.Add(1)
		defer g.helpers.Add(-1)
		fallthrough
	default:
		w.block(s.leaf.is(opaque))
		defer w.unblock(s.leaf.is(opaque))
	}
	select {
	case <-w.alarm.c:
	case <-done:
	}
}

// sleep records the sleep s of a task, and wake undoes that.
func (g *waitGraph) sleep(s *sleep, suspect bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if suspect {
		g.suspects.Add(1)
	}
	if suspect && s.leaf.is(opaque) {
		s.inAny.Value = s
		g.inAny.PushBack(&s.inAny)
	}
	s.request()
	if g.suspects.Load() > 0 {
		s.suspect()
	}
	if th := s.w.thread; th.home != nil {
		home := th.home.group
		th.asleep.Value = s
		home.asleep.PushBack(&th.asleep)
		home.nAsleep++
		if suspect && s.leaf.is(opaque) && s.wanted == nil && s.readied != home.readied.Load() {
			s.waiter.bell.ring()
		}
		home.passTurn()
	}
}

func (g *waitGraph) wake(s *sleep, suspect bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if suspect {
		g.suspects.Add(-1)
	}
	s.withdraw()
	g.inAny.Remove(&s.inAny)
	s.w.group.unexamined.Remove(&s.unexamined)
	if th := s.w.thread; th.home != nil {
		th.home.group.asleep.Remove(&th.asleep)
		th.home.group.nAsleep--
	}
}

// block gives up the worker's slot. opaque says that the wait graph cannot tell
// whether the wait will end.
func (w *Worker) block(opaque bool) {
	if opaque {
		w.group.opaque.Add(1)
	}
	w.sched.Block()
}

func (w *Worker) unblock(opaque bool) {
	w.sched.Unblock()
	if opaque {
		w.group.opaque.Add(-1)
	}
}

// Blocking calls fn. If a pool's task is calling, it gives up its slot meanwhile.
func Blocking(fn func()) {
	if t := Current(); t != nil && !t.w.group.executor {
		t.w.trim()
		t.w.block(true)
		defer t.w.unblock(true)
		shown := &t.w.thread.shown
		shown.blocking.Add(1)
		defer shown.blocking.Add(-1)
	}
	fn()
}

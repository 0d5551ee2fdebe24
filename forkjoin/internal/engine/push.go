package engine

// Push puts the ready node n in w's deque.
func (w *Worker) Push(n *Node) {
	if w.room--; w.room < 0 {
		w.compact()
	}
	w.sched.Push(n)
	w.published()
}

// published follows new jobs for thieves. It brings ShouldSplit up to date.
func (w *Worker) published() {
	if w.sched.Wanted() {
		w.sched.Shortfall()
	}
	if w.group.helpers.Load() > 0 {
		w.callHelper()
	}
}

// minRoom is the least number of additions between two sweeps of a collection
// that holds stale entries. Waiting for as many again as are live keeps the
// sweeps amortised, and the memory in step with what is live.
const minRoom = 256

// compact drops stale entries from the middle of a long deque.
func (w *Worker) compact() {
	if w.room = minRoom; w.sched.Len() < minRoom {
		return
	}
	var live []*Node
	for n := w.sched.Pop(); n != nil; n = w.sched.Pop() {
		if n.state.Load() == ready {
			live = append(live, n)
		}
	}
	for i := range live {
		w.sched.Push(live[len(live)-1-i])
	}
	w.room += 4 * len(live)
}

// callHelper wakes a sleeping waiter that could run one of w's jobs, if a slot is free and
// nobody else has come to fill it. Any goroutine may call it.
func (w *Worker) callHelper() {
	sched := w.group.sched
	if sched.Free() <= 0 || sched.Searching() {
		return
	}
	for other := range sched.Workers() {
		if other.Blocked() && workerOf(other).ringFor(w) {
			return
		}
	}
}

// ringFor wakes w if it is asleep and could run one of victim's jobs, and reports whether it did.
func (w *Worker) ringFor(victim *Worker) bool {
	w.asleep.mu.Lock()
	defer w.asleep.mu.Unlock()
	s := w.asleep.needs
	if s.root == nil || victim.peek(s.descends) == nil {
		return false
	}
	w.alarm.ring()
	return true
}

// peek returns the job that a thief of w would take, given what it accepts, or nil.
func (w *Worker) peek(accept func(*Node) bool) (first *Node) {
	w.sched.Rob(func(n *Node) bool {
		if first == nil && accept(n) {
			first = n
		}
		return false
	})
	return first
}

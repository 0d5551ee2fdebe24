package engine

import (
	"time"
	"unsafe"
)

// A line is the monitor's record of a pool's queue, or of the jobs of one worker.
type line struct {
	victim  *Worker       // nil for the queue
	round   uint64        // in which it last had jobs
	oldest  uintptr       // the address of the first
	since   time.Duration // when that became the first
	calm    time.Duration // the same, or when the victim last started a task
	rescues int           // since then
}

// address tells nodes apart without keeping them alive.
func address(n *Node) uintptr { return uintptr(unsafe.Pointer(n)) }

// survey lists the lines that have jobs, and reports whether any had at the last survey too.
func (g *Group) survey(now time.Duration) (lasting bool) {
	r := &g.rescuer
	r.forget()
	r.round++
	add := func(l *line) {
		n := g.oldest(l)
		if n == nil {
			return
		}
		again := l.round == r.round-1 && l.round != 0
		if !again || address(n) != l.oldest {
			l.oldest, l.since, l.calm, l.rescues, r.changed = address(n), now, now, 0, now
		}
		if v := l.victim; v != nil && !v.shown.calm.Swap(true) {
			l.calm, l.rescues = now, 0
		}
		l.round, r.lines, lasting = r.round, append(r.lines, l), lasting || again
	}
	add(&r.queue)
	for v := range g.sched.Victims() {
		add(&workerOf(v).line)
	}
	return lasting
}

// forget lets go of what the last survey found.
func (r *rescuer) forget() {
	clear(r.lines)
	r.lines, r.loops = r.lines[:0], nil
}

// oldest returns the first job in l, or nil.
func (g *Group) oldest(l *line) *Node {
	if l.victim == nil {
		return g.manager.Oldest()
	}
	for l.victim.sched.Rob((*Node).stale) != nil {
	}
	return l.victim.peek(func(*Node) bool { return true })
}

// rescueFrom gives a stand-in to the oldest job in l that may have one, and reports
// whether it did.
func (g *Group) rescueFrom(l *line, h hiring) bool {
	r := &g.rescuer
	for {
		n, take := g.choose(l)
		if n == nil {
			return false
		}
		_, h.slot = n.limitedBy()
		err := g.standIn(h, func() *Node {
			if n = take(); n != nil && r.loops != nil {
				r.count(n, true) // now, since it may be over once it has started
			}
			return n
		})
		if err != errTaken {
			r.refusal = err
			return err == nil
		}
	}
}

// choose returns the job that rescueFrom wants, or nil, and a function that returns it if
// it can claim it.
func (g *Group) choose(l *line) (n *Node, take func() *Node) {
	v := l.victim
	if v == nil {
		n = g.manager.Oldest()
		return n, n.taken
	}
	for v.sched.Rob((*Node).stale) != nil {
	}
	if n = v.peek(func(n *Node) bool { return g.hasRoom(v, n) }); n == nil {
		n = v.newestFork()
		return n, n.taken
	}
	return n, func() *Node {
		// The stand-in has its slot. Workers that were admitted before it took that may have
		// joined the loop since it was counted.
		if _, limited := n.limitedBy(); limited && g.sched.Admitted() {
			g.rescuer.loops = nil
		}
		if v.sched.Rob(func(job *Node) bool { return job == n && g.hasRoom(v, n) }) == nil {
			return nil
		}
		return n.taken()
	}
}

// newestFork returns a fork in w's deque that is part of no loop, or nil. It is for those
// that lie behind one that is.
func (w *Worker) newestFork() *Node {
	for n := range w.sched.Newest() {
		if _, limited := n.limitedBy(); !limited && n.phase() == ready {
			return n
		}
	}
	return nil
}

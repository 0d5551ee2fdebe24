package engine

// The branches of one run, which include the members of a loop, go on no more goroutines
// than the pool has workers, aside from those that have slept in a declared wait or a join.
//
// Each of those holds a slot. A worker or a waiter joins in only while no slot is forced, so
// they cannot make too many. A stand-in's slot is forced, so the monitor counts them first.
// A worker that is between jobs, or a waiter that is joining in, may have stolen one that it does
// not show yet, so it counts too.

// members counts the thieves of one run.
type members struct{ all, going int }

// limitedBy reports whether n is a branch, or a fork that package parallel has made. It
// returns the root of its run, or nil if that is far away.
func (n *Node) limitedBy() (root *Node, limited bool) {
	root = n
	for i := 0; root != nil && !root.is(owned); i++ {
		if root = root.parent.Load(); i == maxGenerations {
			root = nil
		}
	}
	return root, n.is(reused) || root != nil && root != n && root.is(aliased)
}

// hasRoom reports whether the job n of the victim v may have a stand-in.
func (g *Group) hasRoom(v *Worker, n *Node) bool {
	root, limited := n.limitedBy()
	if !limited || root == nil {
		return !limited
	}
	r := &g.rescuer
	if r.loops == nil {
		r.loops, r.roaming = make(map[*Node]members), 0
		for w := range g.sched.Workers() {
			// A waiter shows its job before it clears joining, so read that first.
			if workerOf(w).shown.joining.Load() {
				r.roaming++
			}
			if n := workerOf(w).shown.stolen.Load(); n != nil {
				r.count(n, !w.Blocked())
			} else if !workerOf(w).lent() && w.Stats().Active > 0 {
				r.roaming++
			}
		}
	}
	// The run's first goroutine is no thief. It counts as going, unless it is v and is not.
	m := r.loops[root]
	if !v.sched.Blocked() || v.shown.stolen.Load().within(root) {
		m.going++
	}
	size := g.manager.Size()
	return m.going+r.roaming < size && m.all+1 < size+MaxSpares
}

// noBranch is what a worker shows as stolen if it is no thief, and is not between jobs either.
var noBranch = new(Node)

// lent reports whether a caller is running a task as w.
func (w *Worker) lent() bool { return w.shown.pc.Load() != 0 && w.shown.thread.Load() != &w.own }

// count adds the thief of n, which may be nil, to the members of each run that n lies in.
func (r *rescuer) count(n *Node, going bool) {
	for i := 0; n != nil && i < maxGenerations; i++ {
		if n = n.parent.Load(); n != nil && n.is(owned) {
			m := r.loops[n]
			if m.all++; going {
				m.going++
			}
			r.loops[n] = m
		}
	}
}

// within reports whether n, which may be nil, descends from root.
func (n *Node) within(root *Node) bool {
	return n != nil && !n.Settled() && needs{root: root, nested: true}.includes(n)
}

// mayJoin reports whether the waiter w may take the job n from another worker. In its own
// run it is a member already. w shows as joining until it shows a job, or has found none.
func (w *Worker) mayJoin(n *Node) bool {
	w.sched.Announce() // a stand-in may have no slot yet
	// Show, then look at the slots. The monitor forces a slot and then counts, so either w
	// stays out or it is counted.
	if w.showJoining(true); w.group.sched.Admit() {
		return true
	}
	root, limited := n.limitedBy()
	own, _ := w.current.limitedBy()
	return !limited || own == root
}

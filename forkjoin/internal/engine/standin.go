package engine

import (
	"cmp"
	"slices"
)

// An executor's worker that waits for a queued task runs it itself, unless it is
// barred from that: its wait has the earlier deadline, or goes through Any, and
// so must be able to end while the task runs. If every worker sleeps and some are
// barred, a stand-in runs what those wait for. It counts as a worker only here and
// in the search for knots, and may itself be barred and need another.

// callStandIn starts a stand-in if g needs one. The graph's lock is held.
func (g *Group) callStandIn() {
	if len(g.wanted(0)) == 0 {
		return
	}
	if err := g.sched.Assign(&g.standIn); err != nil {
		go g.Logger().Warn("magpie: every worker waits for a queued task, and none can stand in", "executor", g.name, "error", err)
		return
	}
	g.standIns++
}

// Readied follows the queuing of a task that may have been waited for already: a
// stage, or one that has come due. Those who wait through Any are not woken, so it
// sees to their stand-in. The caller must not hold the executor's lock.
func (g *Group) Readied() {
	// The task is ready before this load. A sleeper is counted before it looks for
	// ready tasks, so at least one side calls the stand-in.
	if g.nBarred.Load() > 0 {
		g.Recheck()
	}
}

// stalled reports whether all but the given number of g's workers sleep, some are
// barred, and none of those is about to wake. The graph's lock is held.
func (g *Group) stalled(but int) bool {
	if g.barred.Front() == nil || !g.sleeps(but) {
		return false
	}
	for wt := range g.barred.All() {
		if wt.leaf().Settled() {
			return false
		}
	}
	return true
}

// wanted returns the queued tasks that barred workers wait for, oldest first, if
// g is stalled. The graph's lock is held.
func (g *Group) wanted(but int) (tasks []*Node) {
	if !g.stalled(but) {
		return nil
	}
	var todo []*Node
	for wt := range g.barred.All() {
		todo = append(todo, wt.leaf())
	}
	seen := make(map[*Node]bool)
	for len(todo) > 0 {
		n := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if n.Settled() || seen[n] {
			continue
		}
		seen[n] = true
		if o := n.owner(); o != nil && o.Group() == g && o.Inline() && n.Waiting() {
			tasks = append(tasks, n)
		}
		inputs := n.inputs()
		for i := range inputs {
			todo = append(todo, inputs[i].Node)
		}
	}
	slices.SortFunc(tasks, func(a, b *Node) int { return cmp.Compare(a.owner().Serial(), b.owner().Serial()) })
	return tasks
}

// StandIn does the work of a stand-in and reports true, if that is what the job
// that the scheduler has given to w stands for.
func (w *Worker) StandIn(job *Node) bool {
	g := w.group
	if job != &g.standIn {
		return false
	}
	w.standIn = true
	defer func() {
		graph.mu.Lock()
		defer graph.mu.Unlock()
		g.standIns--
		graph.untie(&g.workers, nil)
		g.callStandIn()
	}()
	for tasks := g.stillWanted(nil); len(tasks) > 0; tasks = g.stillWanted(tasks[1:]) {
		if tasks[0].Take() {
			w.Serve(tasks[0])
		}
	}
	return true
}

// stillWanted returns the tasks that a stand-in is to go on with, given those
// that are left from its last look.
func (g *Group) stillWanted(left []*Node) []*Node {
	graph.mu.Lock()
	defer graph.mu.Unlock()
	if len(left) > 0 && g.stalled(1) {
		return left
	}
	return g.wanted(1)
}

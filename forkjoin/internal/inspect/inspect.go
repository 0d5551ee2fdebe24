// Package inspect lists the live pools and executors, and describes them.
package inspect

import (
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/list"
	"github.com/magpie/magpie/scheduler"
)

// A GroupState is a copy of what a pool or executor is doing. Its parts are read
// one after another while the workers run on, so they need not quite agree.
type GroupState struct {
	Name string
	scheduler.Stats
	Size    int   // of a pool
	Runs    int   // that wait for one of a pool's workers
	Load    *Load // nil in a pool
	Workers []engine.WorkerState
}

// Load is what a snapshot shows of an executor.
type Load struct {
	Core, Max, Workers, Active, Queued, Delayed       int64
	Completed, Failed, Cancelled, Discarded, Rejected int64
	WaitP50, WaitP90, WaitP99                         time.Duration // in the queue
}

// An Entry is a group's place on the list.
type Entry struct {
	group    *engine.Group
	describe func(*GroupState)
	link     list.Link[*Entry] // guarded by live.mu
}

var live struct {
	mu      sync.Mutex
	entries list.List[*Entry]
}

// Add lists g. describe fills in what only its pool or executor knows.
func (e *Entry) Add(g *engine.Group, describe func(*GroupState)) {
	e.group, e.describe, e.link.Value = g, describe, e
	live.mu.Lock()
	defer live.mu.Unlock()
	live.entries.PushBack(&e.link)
}

// Remove undoes Add.
func (e *Entry) Remove() {
	live.mu.Lock()
	defer live.mu.Unlock()
	live.entries.Remove(&e.link)
}

// Snapshot describes the listed groups, oldest first. It refers to none of them.
func Snapshot() []GroupState {
	live.mu.Lock()
	entries := slices.Collect(live.entries.All())
	live.mu.Unlock()
	states := make([]GroupState, len(entries))
	for i, e := range entries {
		g := e.group
		states[i] = GroupState{Name: g.Name(), Stats: g.Scheduler().Stats(), Workers: g.Workers()}
		e.describe(&states[i])
	}
	return states
}

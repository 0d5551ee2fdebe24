// Package inspect lists the live pools and executors, describes them, and warns
// when one stalls.
package inspect

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/scheduler"
)

// A GroupState is a copy of what a pool or executor is doing. Its parts are read
// one after another while the workers run on, so they need not quite agree.
type GroupState struct {
	Name string
	scheduler.Stats
	Size    int      // of a pool
	Runs    int      // that wait for one of a pool's workers
	Oldest  *Backlog // the queued run or executor's task that came first, or nil
	Load    *Load    // nil in a pool
	Workers []Worker
}

// waiting returns the amount of work that needs a worker.
func (g *GroupState) waiting() int64 {
	if l := g.Load; l != nil {
		return l.Queued + l.Blocked
	}
	return g.Queued + int64(g.Runs)
}

// A Backlog is the task that has waited longest for something.
type Backlog struct {
	Name string
	PC   uintptr
	Age  time.Duration
}

// A Worker is a worker's state, and what has been learnt of it from outside.
type Worker struct {
	engine.WorkerState
	Age      time.Duration // of its task, which may be a Round less; 0 if unknown
	Activity string        // "computing", "blocked", or empty if unknown
}

// Load is what a snapshot shows of an executor.
type Load struct {
	Core, Max, Active, Queued, Delayed                int64
	Completed, Failed, Cancelled, Discarded, Rejected int64
	WaitP50, WaitP90, WaitP99                         time.Duration // in the queue

	Blocked      int64    // submitters that Block holds
	FirstBlocked *Backlog // the task of the first, or nil
}

// An Entry is a group's place on the list.
type Entry struct {
	group    *engine.Group
	describe func(*GroupState)
	serial   uint64          // its key in live
	cleanup  runtime.Cleanup // unlists it, if it is dropped
	watch    watch
	stall    stall
}

// live keeps no entry alive, so that a pool that was dropped unclosed can be collected.
var live struct {
	mu      sync.Mutex
	entries map[uint64]weak.Pointer[Entry]
	serial  uint64
}

// Add lists g, which has had no task yet. describe fills in what only its pool or
// executor knows.
func (e *Entry) Add(g *engine.Group, describe func(*GroupState)) {
	e.group, e.describe = g, describe
	g.SetSampler(func() time.Duration { return e.wake(true) })
	live.mu.Lock()
	defer live.mu.Unlock()
	if live.entries == nil {
		live.entries = make(map[uint64]weak.Pointer[Entry])
	}
	live.serial++
	e.serial, live.entries[live.serial] = live.serial, weak.Make(e)
	e.cleanup = runtime.AddCleanup(e, unlist, e.serial)
}

// Remove undoes Add.
func (e *Entry) Remove() {
	e.watch.stop()
	e.cleanup.Stop()
	unlist(e.serial)
}

func unlist(serial uint64) {
	live.mu.Lock()
	defer live.mu.Unlock()
	delete(live.entries, serial)
}

// listed returns the entries, oldest first.
func listed() (entries []*Entry) {
	live.mu.Lock()
	defer live.mu.Unlock()
	for _, serial := range slices.Sorted(maps.Keys(live.entries)) {
		if e := live.entries[serial].Value(); e != nil {
			entries = append(entries, e)
		}
	}
	return entries
}

// Since returns how long ago Queued returned then, or 0 if that is unknown.
func (e *Entry) Since(then time.Duration) time.Duration { return age(then, e.now()) }

func age(then, now time.Duration) time.Duration {
	if then == 0 {
		return 0
	}
	return max(now-then, 0)
}

// totals describes the group, but not its workers.
func (e *Entry) totals() GroupState {
	g := GroupState{Name: e.group.Name(), Stats: e.group.Scheduler().Stats()}
	e.describe(&g)
	return g
}

// Snapshot describes the listed groups, oldest first. It refers to none of them.
// It may sleep for a moment, to see which threads are computing.
func Snapshot() []GroupState {
	entries := listed()
	states := make([]GroupState, len(entries))
	for i, e := range entries {
		workers, now := e.group.Workers(), e.now()
		g := e.totals()
		g.Workers = make([]Worker, len(workers))
		for j, w := range workers {
			g.Workers[j] = Worker{WorkerState: w, Age: age(w.Since, now)}
		}
		states[i] = g
	}
	classify(states)
	return states
}

package profile

import (
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
)

// A state is what the page shows, and its JSON form.
type state struct {
	Time      time.Time       `json:"time"`
	Pools     []poolState     `json:"pools"`
	Executors []executorState `json:"executors"`
	Waits     [][]taskState   `json:"waits"` // in each, every element waits for the next
}

type groupState struct {
	Name    string        `json:"name"`
	Queued  int64         `json:"queued"`
	Steals  int64         `json:"steals"`
	Oldest  *backlog      `json:"oldestQueued,omitempty"`
	Workers []workerState `json:"workers"`
}

// A backlog is the task that has waited longest for something.
type backlog struct {
	Age  time.Duration `json:"ageNanos"`
	Name string        `json:"name,omitempty"`
	Site string        `json:"site"`
}

func backlogOf(b *inspect.Backlog) *backlog {
	if b == nil {
		return nil
	}
	return &backlog{b.Age, b.Name, engine.Site(b.PC)}
}

type poolState struct {
	groupState
	Size         int   `json:"size"`
	Spares       int64 `json:"spares"`
	QueuedRuns   int   `json:"queuedRuns"`
	FailedSteals int64 `json:"failedSteals"`
	Wakeups      int64 `json:"wakeups"`
}

type executorState struct {
	groupState
	Core      int64       `json:"core"`
	Max       int64       `json:"max"`
	Active    int64       `json:"active"`
	Delayed   int64       `json:"delayed"`
	Completed int64       `json:"completed"`
	Failed    int64       `json:"failed"`
	Cancelled int64       `json:"cancelled"`
	Discarded int64       `json:"discarded"`
	Rejected  int64       `json:"rejected"`
	QueueWait percentiles `json:"queueWaitNanos"`

	Blocked      int64    `json:"blockedSubmitters"`
	FirstBlocked *backlog `json:"oldestBlocked,omitempty"`
}

type percentiles struct {
	P50 time.Duration `json:"p50"`
	P90 time.Duration `json:"p90"`
	P99 time.Duration `json:"p99"`
}

type workerState struct {
	Index  int    `json:"index"`
	State  string `json:"state"`
	Spare  bool   `json:"spare"`
	Deque  int64  `json:"deque"`
	Steals int64  `json:"steals"`
	Name   string `json:"name,omitempty"`
	Site   string `json:"site,omitempty"`

	Age    time.Duration `json:"ageNanos,omitempty"` // of its task
	Thread string        `json:"thread,omitempty"`   // "computing" or "blocked"
}

type taskState struct {
	Kind  string `json:"kind"`
	State string `json:"state,omitempty"`
	Name  string `json:"name,omitempty"`
	Pool  string `json:"pool,omitempty"`
	Site  string `json:"site,omitempty"`
}

// currentState looks at every live pool and executor.
func currentState() *state {
	s := &state{Time: time.Now(), Pools: []poolState{}, Executors: []executorState{}, Waits: [][]taskState{}}
	for _, g := range inspect.Snapshot() {
		group := groupState{Name: g.Name, Queued: g.Queued + int64(g.Runs), Steals: g.Steals, Oldest: backlogOf(g.Oldest), Workers: []workerState{}}
		for _, w := range g.Workers {
			group.Workers = append(group.Workers, workerState{
				Index: w.Index, State: activity(w), Spare: w.Spares > 0,
				Deque: w.Queued, Steals: w.Steals, Name: w.Name, Site: w.Site, Age: w.Age, Thread: w.Activity,
			})
			if w.Waits != nil {
				s.Waits = append(s.Waits, waitChain(w.Waits))
			}
		}
		if l := g.Load; l != nil {
			group.Queued = l.Queued
			s.Executors = append(s.Executors, executorState{
				groupState: group, Core: l.Core, Max: l.Max, Active: l.Active, Delayed: l.Delayed,
				Completed: l.Completed, Failed: l.Failed, Cancelled: l.Cancelled, Discarded: l.Discarded, Rejected: l.Rejected,
				QueueWait: percentiles{l.WaitP50, l.WaitP90, l.WaitP99}, Blocked: l.Blocked, FirstBlocked: backlogOf(l.FirstBlocked),
			})
		} else {
			s.Pools = append(s.Pools, poolState{
				groupState: group, Size: g.Size, Spares: g.Spares,
				QueuedRuns: g.Runs, FailedSteals: g.FailedSteals, Wakeups: g.Wakeups,
			})
		}
	}
	return s
}

func activity(w inspect.Worker) string {
	switch {
	case w.Waits != nil:
		return "waiting"
	case w.Blocked > 0:
		return "blocked"
	case w.Idle > 0:
		return "idle"
	case w.Site == "":
		return "searching"
	}
	return "running"
}

func waitChain(nodes []engine.NodeState) []taskState {
	chain := make([]taskState, len(nodes))
	for i, n := range nodes {
		chain[i] = taskState{Kind: n.Kind, State: n.Phase, Name: n.Name, Pool: n.Pool, Site: n.Site}
	}
	return chain
}

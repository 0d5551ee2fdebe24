package inspect

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/internal/osthread"
)

// A locked worker's thread sleeps while its task is blocked, but also while its
// goroutine waits for one of Go's processors. If any goroutine does, the two can be
// told apart only by watching until each of those has had its turn.
const (
	turn     = 20 * time.Millisecond // Go preempts within this time
	maxPause = 250 * time.Millisecond
)

// What a worker's thread is doing, where that is known.
const (
	computing = "computing"
	blocked   = "blocked"
)

// classify sets Activity for the workers that run a task and sleep in no wait.
func classify(groups []GroupState) {
	before := make(map[*Worker]time.Duration)
	old := false
	for _, g := range groups {
		for i := range g.Workers {
			if w := &g.Workers[i]; w.Site != "" && w.Waits == nil {
				if cpu, ok := osthread.CPUTime(w.Thread); ok {
					before[w], old = cpu, old || w.Age > Round
				}
			}
		}
	}
	if len(before) == 0 {
		return
	}
	pause := everyTurn()
	sure := pause == 0
	if old && !sure && !bubble.Inside() {
		time.Sleep(min(pause, maxPause))
		sure = pause <= maxPause
	}
	for w, start := range before {
		cpu, ok := osthread.CPUTime(w.Thread)
		switch {
		case !ok:
		case cpu-start > turn/20 || osthread.Runnable(w.Thread):
			w.Activity = computing
		case sure:
			w.Activity = blocked
		}
	}
}

// everyTurn returns how long it takes for each goroutine that is waiting for a
// processor to get one.
func everyTurn() time.Duration {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	n := int(runnable[0].Value.Uint64())
	if n == 0 {
		return 0
	}
	return turn * time.Duration(2+n/runtime.GOMAXPROCS(0))
}

package engine

import (
	"runtime/metrics"
	"sync/atomic"
)

// A Load is what Go's scheduler says of the whole process. It is only a hint.
type Load struct {
	Procs int
	Busy  int // goroutines that have a processor or want one, but for the reader
	Away  int // those in system calls or cgo, but for the ones that always are
}

// A Gauge reads the Load. The zero Gauge is ready, for one goroutine at a time.
type Gauge struct {
	samples [4]metrics.Sample
	away    int
}

// ambient is the goroutines that were away when a pool last had no task, or fewer if there
// have been since. A call of signal.Notify adds one for good.
var ambient atomic.Int64

// Read takes a lock of Go's scheduler, and another reader can hold it up. So the caller
// should hold no lock that a task could want.
func (g *Gauge) Read() Load {
	s := g.samples[:]
	s[0].Name, s[1].Name = "/sched/gomaxprocs:threads", "/sched/goroutines/running:goroutines"
	s[2].Name, s[3].Name = "/sched/goroutines/runnable:goroutines", "/sched/goroutines/not-in-go:goroutines"
	metrics.Read(s)
	count := func(i int) int { return int(s[i].Value.Uint64()) }
	if g.away = count(3); int64(g.away) < ambient.Load() {
		ambient.Store(int64(g.away))
	}
	return Load{Procs: count(0), Busy: max(count(1)+count(2)-1, 0), Away: max(g.away-int(ambient.Load()), 0)}
}

// calibrate takes the goroutines that are away now for none of a pool's.
func (g *Gauge) calibrate() {
	g.Read()
	ambient.Store(int64(g.away))
}

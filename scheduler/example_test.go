package scheduler_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/scheduler"
)

// A span is a job: the numbers from lo up to hi, which are to be added.
type span struct{ lo, hi int64 }

// An adder is a Source. Its outside work comes through a channel.
type adder struct {
	inbox chan *span
	left  sync.WaitGroup // jobs that have not finished
	sum   atomic.Int64
}

func (a *adder) Pending() bool       { return len(a.inbox) > 0 }
func (a *adder) Tick() time.Duration { return scheduler.Never }

func (a *adder) NewRunner(w *scheduler.Worker[span]) scheduler.Runner[span] {
	return &spanRunner{adder: a, worker: w}
}

// A spanRunner runs the jobs of one worker.
type spanRunner struct {
	scheduler.RunnerDefaults
	adder  *adder
	worker *scheduler.Worker[span]
}

func (r *spanRunner) Poll() *span {
	select {
	case s := <-r.adder.inbox:
		return s
	default:
		return nil
	}
}

func (r *spanRunner) Run(s *span) {
	defer r.adder.left.Done()
	for s.hi-s.lo > 1000 { // leave the upper half to any thief
		mid := (s.lo + s.hi) / 2
		r.adder.left.Add(1)
		r.worker.Push(&span{mid, s.hi})
		s.hi = mid
	}
	var sum int64
	for i := s.lo; i < s.hi; i++ {
		sum += i
	}
	r.adder.sum.Add(sum)
}

// Four workers add up a million numbers. One job comes from outside, and splits itself.
func Example() {
	a := &adder{inbox: make(chan *span, 16)}
	sched, err := scheduler.New(scheduler.Config{Workers: 4, KeepAlive: time.Second}, a)
	if err != nil {
		panic(err)
	}

	a.left.Add(1)
	a.inbox <- &span{0, 1_000_000}
	sched.Signal()
	a.left.Wait()
	fmt.Println(a.sum.Load())

	sched.Stop()
	<-sched.Done()
	// Output: 499999500000
}

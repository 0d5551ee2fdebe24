package executor

import (
	"context"
	"time"

	"github.com/magpie/magpie/internal/spin"
)

// A submitter is far quicker than a thread is to start or wake. With no queue to
// take up the difference, a burst of short tasks would start a worker for each.
// So a worker is added only when all the others are seen to be running tasks.

const (
	// maxLag is how long a submitter waits for a worker to take a task that
	// it has been handed. It trades needless workers, on a machine too busy to
	// run the thread, against the pace of growth behind a slow OnStart.
	maxLag = 5 * time.Millisecond

	// A running task gets finishLooks looks, finishRounds rounds of polling
	// apart, to end in. That is about a tenth of the cost of a new thread.
	finishLooks  = 8
	finishRounds = 8
)

// A pacer lets the submitters to a Handoff queue wait for a worker.
type pacer struct {
	// turn is held by the one submitter that is waiting. The rest wait for it,
	// or they would all give up together and start a worker each.
	turn chan struct{}

	timer    *time.Timer   // belongs to the holder of turn
	asleep   bool          // that submitter wants progress; guarded by e.mu
	progress chan struct{} // holds a token once e.lagging has turned false
}

func newPacer() *pacer {
	return &pacer{turn: make(chan struct{}, 1), progress: make(chan struct{}, 1)}
}

// wouldGrow reports whether a task that came now would start a worker beyond
// the core. e.mu is held.
func (e *Executor) wouldGrow() bool {
	return e.idle() <= 0 && e.workers >= max(e.core, 1) && e.workers < e.max
}

// lagging reports whether it would do so while a worker has yet to take its
// task. e.mu is held.
func (e *Executor) lagging() bool { return e.handed.live > 0 && e.wouldGrow() }

// pace waits briefly for a worker that is starting or finishing, if that could
// save starting another. e.mu is held before and after.
func (e *Executor) pace(ctx context.Context) {
	p := e.pacer
	if e.state != open || !e.wouldGrow() {
		return
	}
	e.unlock()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		e.lock()
		return
	}
	e.lock()
	e.pollForWorker()
	if e.lagging() {
		e.sleepWhileLagging(ctx)
	}
}

// pollForWorker gives the running tasks a moment to end. e.mu is held before
// and after.
func (e *Executor) pollForWorker() {
	for i := 0; i < finishLooks && e.wouldGrow() && spin.Limit() > 0; i++ {
		if e.cfg.Threads.Unlocked && e.lagging() {
			return // that worker is most likely waiting for this processor
		}
		e.unlock()
		for range finishRounds {
			spin.Pause()
		}
		e.lock()
	}
}

// sleepWhileLagging gives up when ctx ends, or after maxLag. The caller holds the
// turn, and e.mu is held before and after.
func (e *Executor) sleepWhileLagging(ctx context.Context) {
	p := e.pacer
	if p.timer == nil {
		p.timer = time.NewTimer(maxLag)
	} else {
		p.timer.Reset(maxLag)
	}
	defer p.timer.Stop()
	for woken := true; woken && e.lagging(); {
		p.asleep = true
		e.unlock()
		select {
		case <-p.progress:
		case <-p.timer.C:
			woken = false
		case <-ctx.Done():
			woken = false
		}
		e.lock()
		p.asleep = false
		e.pollForWorker()
	}
}

// wakePacer ends the sleep of a submitter that need wait no longer. e.mu is held.
func (e *Executor) wakePacer() {
	if p := e.pacer; p.asleep && !e.lagging() {
		p.asleep = false
		select {
		case p.progress <- struct{}{}:
		default: // left by a sleep that ended otherwise, and as good as a new one
		}
	}
}

// mayDefer reports whether t, a stage or a task that has come due, should be
// queued for now instead of starting a worker. It has no submitter to do the
// waiting, so feed starts that worker once the others have their tasks.
// e.mu is held.
func (e *Executor) mayDefer(t *task) bool {
	return e.pacer != nil && t != nil && (t.stage || t.place == popped) &&
		e.lagging() && e.queue.live < e.max-e.workers
}

// wantsWorker reports whether feed should start a worker for a queued task.
// e.mu is held.
func (e *Executor) wantsWorker() bool {
	return e.workers < e.core || e.pacer != nil && e.handed.live == 0 && e.workers < e.max
}

package inspect

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/osthread"
)

const (
	stallAfter = 10 * time.Second
	probeEvery = time.Second

	// A worker that uses less than 1/idleShare of a processor counts as blocked,
	// so one that polls does. It is under one of Go's time slices for each probe.
	idleShare = 128

	// maxNamed limits the different tasks that a warning names.
	maxNamed = 100
)

// A stall is what an entry suspects, and what it has warned of. Workers are known
// by their indexes.
type stall struct {
	mu     sync.Mutex
	since  time.Duration // when work was queued behind workers that have not moved since, or 0
	probed time.Duration
	probes map[int]probe

	// When the tasks began that were running at the last warning. That stall lasts
	// until one of them moves, whatever threads are added meanwhile.
	warned map[int]time.Duration
}

// A probe is what changes if a worker gets on without reporting a task.
type probe struct {
	cpu   time.Duration
	timed bool // cpu is known
	deque int64
}

// dismiss drops the suspicion, since a task has started.
func (s *stall) dismiss() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since, s.probes = 0, nil
}

// examine follows a round in which no task started. It reports whether any worker
// is busy, and whether a warning may soon be due.
func (e *Entry) examine(now time.Duration) (busy, suspected bool) {
	g, s := e.totals(), &e.stall
	if g.Active+g.Blocked == 0 {
		s.dismiss()
		return false, false
	}
	queued := g.waiting()
	// A bubble's clock moves only if all its goroutines are blocked.
	asleep := e.group.Bubbled() || queued > 0 && new(engine.Gauge).Read().Busy == 0
	s.mu.Lock()
	var workers []engine.WorkerState
	if (queued > 0 || s.since != 0 || s.warned != nil) && (s.probes == nil || now-s.probed >= probeEvery) {
		workers = e.group.Workers()
		stuck, moved := s.probe(workers, now, e.group.Bubbled(), asleep)
		if moved {
			s.warned = nil
		}
		if moved || !stuck {
			s.since = 0
		}
		if s.since == 0 && stuck && queued > 0 {
			s.since = now
		}
	}
	suspected = s.since != 0 && now-s.since < stallAfter
	due := s.since != 0 && !suspected && queued > 0 && workers != nil && !s.continues(workers)
	s.mu.Unlock()

	// A thread that the system is starving uses no time either.
	if due && !e.group.Bubbled() && slices.ContainsFunc(workers, func(w engine.WorkerState) bool { return osthread.Runnable(w.Thread) }) {
		return true, true
	}
	if due {
		go e.Warn("magpie: work is queued, every worker is blocked, and no task has started for "+stallAfter.String(), "queued", queued)
	}
	return true, suspected
}

// probe compares the workers with the last look at them. stuck says that, unless
// one has moved, some are blocked and the rest are idle or wait for those. asleep says
// that no goroutine is running, which is all that can be known of one with no thread.
func (s *stall) probe(workers []engine.WorkerState, now time.Duration, bubbled, asleep bool) (stuck, moved bool) {
	probes, excused := make(map[int]probe, len(workers)), false
	for _, w := range workers {
		if w.Idle > 0 {
			continue
		}
		p := probe{deque: w.Queued}
		p.cpu, p.timed = osthread.CPUTime(w.Thread)
		probes[w.Index] = p
		if last, ok := s.probes[w.Index]; ok {
			// Branches and iterations start unseen, so any sign of life may be one.
			used := p.cpu - last.cpu
			moved = moved || p.deque != last.deque || used != 0 && w.Divided || used > (now-s.probed)/idleShare && !bubbled
		}
		switch {
		case w.Awaits == engine.AwaitsColleague:
		case w.Awaits == engine.AwaitsTask:
			excused = true
		case w.Awaits == engine.AwaitsOther, p.timed, asleep && !w.Divided:
			stuck = true
		default:
			excused = true // there is no telling
		}
	}
	s.probes, s.probed = probes, now
	return stuck && !excused, moved
}

// continues reports whether the workers are in the stall of the last warning, and
// forgets that if they are not. s.mu is held.
func (s *stall) continues(workers []engine.WorkerState) bool {
	same := 0
	for _, w := range workers {
		if since, ok := s.warned[w.Index]; ok && w.Idle == 0 && w.Since == since {
			same++
		}
	}
	if same == 0 || same < len(s.warned) {
		s.warned = nil
	}
	return s.warned != nil
}

// Warn logs a stall and what the workers are running, unless that stall has had a
// warning already. The caller must not hold its pool's or executor's lock.
func (e *Entry) Warn(message string, args ...any) {
	s := &e.stall
	s.mu.Lock()
	e.group.NextRound() // so that a task that starts now has a time of its own
	workers := e.group.Workers()
	repeat := s.continues(workers)
	if !repeat {
		s.warned = make(map[int]time.Duration)
		for _, w := range workers {
			if w.Idle == 0 {
				s.warned[w.Index] = w.Since
			}
		}
	}
	s.mu.Unlock()
	if !repeat {
		e.group.Logger().Warn(message, slices.Concat([]any{e.group.Kind(), e.group.Name()}, args, []any{"running", running(workers)})...)
	}
}

// running lists the tasks of the workers, with a count for those that repeat.
func running(workers []engine.WorkerState) string {
	var tasks []string
	counts := make(map[string]int)
	for _, w := range workers {
		task := w.Site
		switch {
		case w.Idle > 0:
			continue
		case w.Name != "":
			task = w.Name + " in " + task
		case task == "":
			task = "no task"
		}
		if counts[task]++; counts[task] == 1 {
			tasks = append(tasks, task)
		}
	}
	for i, task := range tasks {
		if n := counts[task]; n > 1 {
			tasks[i] = fmt.Sprintf("%s on %d workers", task, n)
		}
	}
	if len(tasks) > maxNamed {
		tasks = append(tasks[:maxNamed], fmt.Sprintf("and %d more", len(tasks)-maxNamed))
	}
	return strings.Join(tasks, "; ")
}

package forkjoin_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A ledger records which tasks waited for which, and which waits were refused.
type ledger struct {
	mu      sync.Mutex
	futures []*future
	done    []bool
	needs   [][]int // what each task started and had to wait for, or was allowed to await
	granted int
	refused []refusal
	early   error // the first wait that returned too soon
}

type refusal struct {
	waiter  int
	targets []int
	cycle   []string // the names in the report
}

func newLedger(n int) *ledger {
	return &ledger{futures: make([]*future, n), done: make([]bool, n), needs: make([][]int, n)}
}

func (l *ledger) publish(id int, f *future) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.futures[id] = f
}

func (l *ledger) future(id int) *future {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.futures[id]
}

func (l *ledger) finish(id int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done[id] = true
}

func (l *ledger) finished(id int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.done[id]
}

func (l *ledger) depend(id, on int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.needs[id] = append(l.needs[id], on)
}

// grant records a wait that has just succeeded.
func (l *ledger) grant(waiter int, targets []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.granted++
	l.needs[waiter] = append(l.needs[waiter], targets...)
	for id, needed := range l.reach(targets) {
		if needed && !l.done[id] && l.early == nil {
			l.early = fmt.Errorf("task %d's wait for %v returned before task %d had", waiter, targets, id)
		}
	}
}

func (l *ledger) refuse(waiter int, targets []int, cycle []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused = append(l.refused, refusal{waiter, targets, cycle})
}

// reach tells, for each task, whether it is one of from or is needed by one.
func (l *ledger) reach(from []int) []bool {
	seen := make([]bool, len(l.needs))
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if id := todo[0]; !seen[id] {
			seen[id] = true
			todo = append(todo, l.needs[id]...)
		}
	}
	return seen
}

// verdict checks, once every task has finished, that the granted waits form no
// cycle, and that each refused one would have closed the cycle that it reported.
func (l *ledger) verdict() error {
	for id, needs := range l.needs {
		if !l.done[id] {
			return fmt.Errorf("task %d never ran", id)
		}
		if l.reach(needs)[id] {
			return fmt.Errorf("missed a cycle through task %d in %v", id, l.needs)
		}
	}
	for _, r := range l.refused {
		if !l.reach(r.targets)[r.waiter] {
			return fmt.Errorf("false report %+v in %v", r, l.needs)
		}
		// Less the waiter, a report lists a path that leads back to it.
		from := r.targets
		for i, name := range r.cycle {
			id, _ := strconv.Atoi(name)
			if i == 0 && id == r.waiter {
				continue
			}
			if !l.reach(from)[id] || !l.reach(l.needs[id])[r.waiter] {
				return fmt.Errorf("task %d does not belong in the report %+v in %v", id, r, l.needs)
			}
			from = l.needs[id]
		}
	}
	return l.early
}

func TestLedgerCatchesAWrongDetector(t *testing.T) {
	for want, record := range map[string]func(*ledger){
		"missed a cycle":  func(l *ledger) { l.grant(1, []int{0}) },
		"false report":    func(l *ledger) { l.refuse(2, []int{0}, nil) },
		"does not belong": func(l *ledger) { l.refuse(1, []int{0}, []string{"1", "2"}) },
		"returned before": func(l *ledger) { l.grant(2, []int{1}) },
	} {
		l := newLedger(3)
		l.depend(0, 1)
		record(l)
		for id := range 3 {
			l.finish(id)
		}
		assert.ErrorContains(t, l.verdict(), want)
	}
}

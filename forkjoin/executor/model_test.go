package executor_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/require"
)

// A model is admission, done one step at a time with no concurrency.
type model struct {
	core, max, room int
	queue, policy   string
	workers         int
	shut            bool
	running, queued []*job // queued is in the order of arrival
	blocked         []*job
}

// A job is a gated task, and what the model says has become of it.
type job struct {
	priority int
	started  bool
	over     bool
	err      error // of the submission or else the future, once over

	gate     gate
	cancel   func()
	began    chan struct{}
	returned chan struct{} // closed when the two below are set
	future   *future
	refusal  error
}

func (j *job) end(err error) { j.over, j.err = true, err }

func (m *model) run(j *job) {
	j.started = true
	m.running = append(m.running, j)
}

// admit reports whether there was a place for j.
func (m *model) admit(j *job) bool {
	switch {
	case m.workers < max(m.core, 1):
		m.workers++
		m.run(j)
	case len(m.running) < m.workers:
		m.run(j)
	case len(m.queued) < m.room:
		m.queued = append(m.queued, j)
	case m.workers < m.max:
		m.workers++
		m.run(j)
	default:
		return false
	}
	return true
}

func (m *model) submit(j *job) {
	switch {
	case m.shut:
		j.end(executor.ErrShutdown)
	case m.admit(j):
	case m.policy == "Abort":
		j.end(executor.ErrRejected)
	case m.policy == "Block":
		m.blocked = append(m.blocked, j)
	case m.policy == "DiscardOldest" && len(m.queued) > 0:
		m.queued[0].end(executor.ErrDiscarded)
		m.queued = append(m.queued[1:], j)
	default:
		j.end(executor.ErrDiscarded)
	}
}

// remove ends j, wherever it is.
func (m *model) remove(j *job, err error) {
	for _, list := range []*[]*job{&m.running, &m.queued, &m.blocked} {
		*list = slices.DeleteFunc(*list, func(k *job) bool { return k == j })
	}
	j.end(err)
}

// settle does all that follows from a change.
func (m *model) settle() {
	m.workers = max(min(m.workers, m.max), len(m.running))
	for len(m.queued) > 0 && len(m.running) < max(m.workers, m.core) {
		i := 0
		switch m.queue {
		case "LIFO":
			i = len(m.queued) - 1
		case "Priority":
			i = slices.Index(m.queued, slices.MaxFunc(m.queued, func(a, b *job) int { return cmp.Compare(a.priority, b.priority) }))
		}
		m.run(m.queued[i])
		m.queued = slices.Delete(m.queued, i, i+1)
		m.workers = max(m.workers, len(m.running))
	}
	for len(m.blocked) > 0 && (m.shut || m.admit(m.blocked[0])) {
		if m.shut {
			m.blocked[0].end(executor.ErrShutdown)
		}
		m.blocked = m.blocked[1:]
	}
	if m.shut && len(m.running) == 0 {
		m.workers = 0
	}
}

func (j *job) submitTo(t *testing.T, e *executor.Executor) {
	ctx, cancel := context.WithCancel(bg)
	j.gate, j.cancel, j.began, j.returned = newGate(t), cancel, make(chan struct{}), make(chan struct{})
	go func() {
		defer close(j.returned)
		j.future, j.refusal = executor.Submit(ctx, e, func(context.Context) (int, error) {
			close(j.began)
			j.gate.Wait()
			return 0, nil
		}, executor.WithPriority(j.priority))
	}()
}

// differs says how the real task differs from the model's, if it does.
func (j *job) differs() string {
	var over bool
	var err error
	if testenv.Closed(j.returned) {
		if over, err = j.future == nil || testenv.Settled(j.future), j.refusal; over && err == nil {
			err = errOf(j.future)
		}
	}
	if testenv.Closed(j.began) == j.started && over == j.over && errors.Is(err, j.err) {
		return ""
	}
	return fmt.Sprintf("started %v, over %v, error %v; want %v, %v, %v", testenv.Closed(j.began), over, err, j.started, j.over, j.err)
}

func TestAdmissionFollowsTheModel(t *testing.T) {
	seen := make(map[error]int)
	for seed := range uint64(scaled(300)) {
		synctest.Test(t, func(t *testing.T) {
			for _, j := range followModel(t, seed) {
				seen[j.err]++
			}
		})
	}
	require.Len(t, seen, 5, "every outcome must come up: %v", seen)
}

func followModel(t *testing.T, seed uint64) (jobs []*job) {
	r := rand.New(rand.NewPCG(seed, 0))
	m := &model{room: 1 + r.IntN(4)}
	m.queue = []string{"Bounded", "Handoff", "LIFO", "Priority"}[seed%4]
	m.policy = []string{"Abort", "Block", "Discard", "DiscardOldest"}[seed/4%4]
	queue := map[string]executor.Queue{
		"Bounded": executor.Bounded(m.room), "Handoff": executor.Handoff(),
		"LIFO": executor.LIFO(m.room), "Priority": executor.Priority(m.room),
	}[m.queue]
	if m.queue == "Handoff" {
		m.room = 0
	}
	chooseSizes := func() {
		m.core = r.IntN(4)
		m.max = max(m.core+r.IntN(3), 1)
	}
	chooseSizes()
	e := start(t, executor.Config{
		Core: m.core, Max: m.max, KeepAlive: time.Minute, Queue: queue, OnFull: stockPolicies[m.policy],
		Threads: forkjoin.Threads{Unlocked: r.IntN(4) > 0},
	})

	for step := range 80 {
		waiting := slices.Concat(m.queued, m.blocked)
		switch op := r.IntN(100); {
		case op < 50:
			j := &job{priority: r.IntN(3)}
			jobs = append(jobs, j)
			j.submitTo(t, e)
			m.submit(j)
		case op < 76 && len(m.running) > 0:
			j := m.running[r.IntN(len(m.running))]
			j.gate.Open()
			m.remove(j, nil)
		case op < 86 && len(waiting) > 0:
			j := waiting[r.IntN(len(waiting))]
			if j.future != nil && op%2 == 0 {
				require.True(t, j.future.Cancel())
			} else {
				j.cancel()
			}
			m.remove(j, context.Canceled)
		case op < 92:
			time.Sleep(time.Minute)
			m.workers = max(min(m.workers, m.core), len(m.running))
		case op < 98 && !m.shut:
			chooseSizes()
			require.NoError(t, e.Resize(m.core, m.max))
		case step > 40 && op == 98:
			e.Shutdown()
			m.shut = true
		case step > 40 && op == 99:
			require.Len(t, e.ShutdownNow(), len(m.queued))
			for m.shut = true; len(m.queued) > 0; {
				m.remove(m.queued[0], executor.ErrShutdown)
			}
		}
		m.settle()

		s := atRest(e)
		got, want := [3]int{int(s.Workers), int(s.Active), int(s.Queued)}, [3]int{m.workers, len(m.running), len(m.queued)}
		if got != want {
			t.Fatalf("seed %d, step %d: workers, active and queued are %v; want %v", seed, step, got, want)
		}
		for id, j := range jobs {
			if d := j.differs(); d != "" {
				t.Fatalf("seed %d, step %d, task %d: %s", seed, step, id, d)
			}
		}
	}
	return jobs
}

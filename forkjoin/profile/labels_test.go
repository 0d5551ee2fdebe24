package profile_test

import (
	"bytes"
	"context"
	"maps"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func labelsOf(s *gprof.Sample) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s.Label)) {
		pairs = append(pairs, strings.TrimPrefix(key, "magpie.")+"="+s.Label[key][0])
	}
	return strings.Join(pairs, " ")
}

var profiling sync.Mutex

// ownLabels returns the caller's labels as a goroutine profile shows them.
func ownLabels() string {
	profiling.Lock()
	defer profiling.Unlock()
	var buf bytes.Buffer
	if err := pprof.Lookup("goroutine").WriteTo(&buf, 0); err != nil {
		return err.Error()
	}
	p, err := gprof.Parse(&buf)
	if err != nil {
		return err.Error()
	}
	for _, s := range p.Sample {
		if slices.Contains(stackOf(s), "runtime/pprof.writeGoroutine") {
			return labelsOf(s)
		}
	}
	return "not in the profile"
}

func user(name string) context.Context {
	return pprof.WithLabels(context.Background(), pprof.Labels("user", name))
}

func taskLabels(*forkjoin.Task) (string, error)           { return ownLabels(), nil }
func jobLabels(context.Context) (string, error)           { return ownLabels(), nil }
func stageLabels(context.Context, string) (string, error) { return ownLabels(), nil }
func rescueLabels(context.Context, error) (string, error) { return ownLabels(), nil }

// splitStolen runs fn as a branch that another worker must take.
func splitStolen(t *forkjoin.Task, fn func(*forkjoin.Task)) {
	started := make(chan struct{})
	forkjoin.Do(t,
		func(*forkjoin.Task) { forkjoin.Blocking(func() { <-started }) },
		func(t *forkjoin.Task) { close(started); fn(t) })
}

func TestLabelsFollowTasksThroughAPool(t *testing.T) {
	for _, threads := range []forkjoin.Threads{{}, {Unlocked: true}} {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2, Threads: threads})
		other := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "q", Workers: 1, Threads: threads})
		check := func(want, where string) { assert.Equal(t, want, ownLabels(), where) }
		require.NoError(t, p.Do(user("ann"), func(t *forkjoin.Task) error {
			check("pool=p user=ann", "root")
			stolen(t, func(*forkjoin.Task) { check("pool=p user=ann", "stolen fork") })
			splitStolen(t, func(*forkjoin.Task) { check("pool=p user=ann", "stolen branch") })

			t.SetName("top")
			splitStolen(t, func(*forkjoin.Task) { check("pool=p task=top user=ann", "stolen branch of a named task") })
			forkjoin.Do(t,
				func(t *forkjoin.Task) { t.SetName("left"); check("pool=p task=left user=ann", "named branch") },
				func(t *forkjoin.Task) { check("pool=p task=top user=ann", "its sibling") })
			check("pool=p task=top user=ann", "after a split")

			inner := pprof.WithLabels(t.Context(), pprof.Labels("step", "2"))
			p.Do(inner, func(*forkjoin.Task) error { check("pool=p step=2 user=ann", "nested run"); return nil })
			other.Do(t.Context(), func(*forkjoin.Task) error { check("pool=q user=ann", "run on another pool"); return nil })
			check("pool=p task=top user=ann", "after a run with the task's context")
			return nil
		}))
	}
}

func TestATaskRunInlineHasItsOwnLabelsAndLeavesNone(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1})
	require.NoError(t, p.Do(user("ann"), func(task *forkjoin.Task) error {
		task.SetName("waiter")
		assert.Equal(t, "pool=p user=ann", get(forkjoin.Fork(task, taskLabels)))
		assert.Equal(t, "pool=p user=bob", get(forkjoin.Async(user("bob"), p, taskLabels)))
		assert.Equal(t, "pool=p task=waiter user=ann", get(forkjoin.Async(context.Background(), p, taskLabels)))
		assert.Equal(t, "pool=p task=waiter user=ann", ownLabels())
		return nil
	}))
}

func TestLabelsThatATaskSetsItselfEndWithIt(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1})
	mark := func(*forkjoin.Task) (string, error) {
		pprof.Do(user("eve"), pprof.Labels("step", "1"), func(context.Context) {})
		return "", nil
	}
	get(forkjoin.Async(context.Background(), p, mark))
	assert.Equal(t, "pool=p", get(forkjoin.Async(context.Background(), p, taskLabels)), "the worker's next task")
	require.NoError(t, p.Do(user("ann"), func(task *forkjoin.Task) error {
		must(forkjoin.Fork(task, mark).Join(task))
		assert.Equal(t, "pool=p user=ann", ownLabels(), "the task that ran it inline")
		pprof.SetGoroutineLabels(user("eve"))
		assert.Equal(t, "pool=p user=ann", must(forkjoin.Fork(task, taskLabels).Join(task)), "a fork that it runs inline")
		return nil
	}))
}

func TestRunLeavesItsCallerItsOwnLabels(t *testing.T) {
	defer pprof.SetGoroutineLabels(context.Background())
	for _, threads := range []forkjoin.Threads{{}, {Unlocked: true}} {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1, Threads: threads})
		named := func(t *forkjoin.Task) error { t.SetName("root"); return nil }
		for want, own := range map[string]context.Context{"": context.Background(), "user=cy": user("cy")} {
			pprof.SetGoroutineLabels(own)
			require.NoError(t, p.Do(user("ann"), named))
			assert.Equal(t, want, ownLabels())
			require.Error(t, p.Do(user("bob"), func(*forkjoin.Task) error { panic("lost") }))
			assert.Equal(t, want, ownLabels())
			require.NoError(t, p.Do(context.Background(), named))
			assert.Equal(t, want, ownLabels())
		}
	}
}

func TestAStageHasTheLabelsOfItsOwnContext(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1})
	e := newExecutor(t, "e", executor.Fixed(1))
	promise, input := forkjoin.NewPromise[string]()
	rejection, failure := forkjoin.NewPromise[string]()
	first := forkjoin.Then(forkjoin.WithPool(user("ann"), p), input, stageLabels)
	second := executor.Then(user("bob"), e, first, stageLabels, executor.WithName("second"))
	third := forkjoin.Then(forkjoin.WithPool(context.Background(), p), second, stageLabels)
	rescue := forkjoin.Catch(forkjoin.WithPool(user("cat"), p), failure, rescueLabels)
	pprof.Do(context.Background(), pprof.Labels("user", "resolver"), func(context.Context) {
		promise.Resolve("")
		rejection.Reject(assert.AnError)
	})
	assert.Equal(t, "pool=p user=ann", get(first))
	assert.Equal(t, "pool=e task=second user=bob", get(second))
	assert.Equal(t, "pool=p", get(third))
	assert.Equal(t, "pool=p user=cat", get(rescue))
}

func TestLabelsFollowTasksThroughAnExecutorsQueue(t *testing.T) {
	for _, cfg := range []executor.Config{executor.Fixed(1), executor.WorkStealing(1)} {
		e := newExecutor(t, "e", cfg)
		gate, bare := make(chan struct{}), make(chan string, 1)
		parent := must(executor.Submit(user("ann"), e, func(ctx context.Context) ([]string, error) {
			<-gate
			own := get(must(executor.Submit(ctx, e, jobLabels)))
			other := get(must(executor.Submit(user("cat"), e, jobLabels, executor.WithName("child"))))
			return []string{own, other, ownLabels()}, nil
		}, executor.WithName("parent")))
		next := must(executor.Submit(user("bob"), e, jobLabels))
		require.NoError(t, e.Execute(context.Background(), func(context.Context) { bare <- ownLabels() }))
		close(gate)
		assert.Equal(t, []string{"pool=e user=ann", "pool=e task=child user=cat", "pool=e task=parent user=ann"}, get(parent))
		assert.Equal(t, "pool=e user=bob", get(next))
		assert.Equal(t, "pool=e", <-bare)
	}
}

func TestLabelsFollowATaskThatItsCallerRuns(t *testing.T) {
	defer pprof.SetGoroutineLabels(context.Background())
	e := newExecutor(t, "e", executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: executor.CallerRuns})
	gate := make(chan struct{})
	defer close(gate)
	require.NoError(t, e.Execute(context.Background(), func(context.Context) { <-gate }))
	pprof.SetGoroutineLabels(user("bob"))
	assert.Equal(t, "pool=e task=spill user=ann", get(must(executor.Submit(user("ann"), e, jobLabels, executor.WithName("spill")))))
	assert.Equal(t, "user=bob", ownLabels())
}

func TestAnExecutorsTaskHasItsSubmittersLabelsIfItsContextHasNone(t *testing.T) {
	defer pprof.SetGoroutineLabels(context.Background())
	e, bg := newExecutor(t, "e", executor.Fixed(1)), context.Background()
	for name, submit := range map[string]func(context.Context) string{
		"Execute": func(ctx context.Context) string {
			seen := make(chan string)
			require.NoError(t, e.Execute(ctx, func(context.Context) { seen <- ownLabels() }))
			return <-seen
		},
		"Submit": func(ctx context.Context) string { return get(must(executor.Submit(ctx, e, jobLabels))) },
		"After":  func(ctx context.Context) string { return get(must(executor.After(ctx, e, 1, jobLabels))) },
		"its child": func(ctx context.Context) string {
			return get(must(executor.Submit(ctx, e, func(ctx context.Context) (string, error) {
				return must(executor.Submit(ctx, e, jobLabels)).Get(ctx)
			})))
		},
	} {
		for _, who := range []string{"ann", "bob"} {
			pprof.SetGoroutineLabels(user(who))
			assert.Equal(t, "user="+who, submit(bg), name)
			assert.Equal(t, "user="+who, ownLabels(), name)
		}
		assert.Equal(t, "pool=e user=cat", submit(user("cat")), name)
		pprof.SetGoroutineLabels(bg)
		assert.Equal(t, "pool=e", submit(bg), name)
	}
}

func TestLabelsFollowTasksThroughTimers(t *testing.T) {
	e := newExecutor(t, "e", executor.Fixed(1))
	assert.Equal(t, "pool=e user=ann", get(must(executor.After(user("ann"), e, time.Millisecond, jobLabels))))

	seen := make(chan string, 3)
	series := must(e.AtFixedRate(user("bob"), 0, time.Millisecond, func(context.Context) error {
		select {
		case seen <- ownLabels():
		default:
		}
		return nil
	}, executor.WithName("tick")))
	defer series.Cancel()
	for range cap(seen) {
		assert.Equal(t, "pool=e task=tick user=bob", <-seen)
	}
}

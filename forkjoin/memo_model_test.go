package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/stretchr/testify/assert"
)

// A modelKey is a vertex of a random graph. It asks for all its dependencies, whatever
// they return, so its result does not depend on the order of the calls.
type modelKey struct {
	deps          []int
	style         int // of asking
	fails, panics bool

	calls atomic.Int32
	sure  atomic.Int32 // the calls in runs that never fail
}

// A modelResult is what a key gives. Of several errors, a cycle's is passed on.
type modelResult struct {
	value          int
	failed, cyclic bool
	panics         bool // it needs a key that does
}

func randomKeys(r *rand.Rand) []modelKey {
	keys := make([]modelKey, 5+r.IntN(60))
	cycles, faults := r.IntN(3) == 0, r.IntN(2) == 0
	for i := range keys {
		k := &keys[i]
		k.style, k.fails, k.panics = r.IntN(4), faults && r.IntN(20) == 0, faults && r.IntN(60) == 0
		for range min(i, r.IntN(7)) {
			k.deps = append(k.deps, i-1-r.IntN(min(i, 12)))
		}
		if cycles && r.IntN(15) == 0 {
			k.deps = append(k.deps, min(i+r.IntN(6), len(keys)-1))
		}
	}
	return keys
}

// serialMemo returns the result of each key, by a plain recursion.
func serialMemo(keys []modelKey) []modelResult {
	results := make([]modelResult, len(keys))
	for root := range keys {
		values, active := map[int]int{}, map[int]bool{}
		res := &results[root]
		var visit func(i int) int
		visit = func(i int) int {
			if v, ok := values[i]; ok || active[i] {
				res.cyclic = res.cyclic || active[i]
				return v
			}
			active[i] = true
			v := i
			for _, d := range keys[i].deps {
				v = 31*v + visit(d)
			}
			res.failed, res.panics = res.failed || keys[i].fails, res.panics || keys[i].panics
			values[i], active[i] = v, false
			return v
		}
		res.value = visit(root)
	}
	return results
}

// A modelRun is carried by the context of each run.
type modelRun struct {
	root   int
	doomed bool         // it is cancelled or fails, if it makes enough calls
	fuse   atomic.Int32 // those to go
	end    func(*task)
	cause  error
}

type modelRunKey struct{}

func askForDeps(w *task, m *forkjoin.Memo[int, int], k *modelKey) ([]int, []error) {
	values, errs := make([]int, len(k.deps)), make([]error, len(k.deps))
	get := func(w *task, i int) { values[i], errs[i] = m.Get(w, k.deps[i]) }
	switch k.style {
	case 0:
		for i := range k.deps {
			get(w, i)
		}
	case 1:
		forkjoin.SplitN(w, len(k.deps), get)
	default:
		all, err := m.GetAll(w, k.deps...)
		if err == nil {
			return all, nil
		}
		for i := range k.deps {
			get(w, i)
		}
		errs = append(errs, err)
	}
	return values, errs
}

func TestMemoAgreesWithASerialOne(t *testing.T) {
	var pools []*forkjoin.Pool
	for _, cfg := range []forkjoin.Config{{Workers: 1}, {Workers: 2}, {Workers: 4}, {Workers: 3, MaxSpares: -1}} {
		pools = append(pools, newPool(t, cfg))
	}
	seen := make(map[string]int)
	for seed := range uint64(300) {
		checkRandomMemo(t, seed, pools, seen)
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
	for _, outcome := range []string{"value", "error", "cycle", "panic", "cancelled", "recomputed"} {
		assert.Positive(t, seen[outcome], outcome)
	}
}

func checkRandomMemo(t *testing.T, seed uint64, pools []*forkjoin.Pool, seen map[string]int) {
	r := rand.New(rand.NewPCG(seed, 0))
	keys := randomKeys(r)
	want := serialMemo(keys)

	var m *forkjoin.Memo[int, int]
	m = forkjoin.NewMemo(func(w *task, i int) (v int, err error) {
		k, run := &keys[i], w.Context().Value(modelRunKey{}).(*modelRun)
		if k.calls.Add(1); !run.doomed && !want[run.root].panics {
			k.sure.Add(1)
		}
		if run.doomed && run.fuse.Add(-1) == 0 {
			run.end(w)
		}
		if i%3 == 0 {
			runtime.Gosched()
		}
		values, errs := askForDeps(w, m, k)
		if k.panics {
			panic(errOther)
		}
		if k.fails {
			errs = append(errs, errBoom)
		}
		if at := slices.IndexFunc(errs, func(err error) bool { return errors.Is(err, forkjoin.ErrDeadlock) }); at >= 0 {
			return 0, errs[at]
		}
		for _, err := range errs {
			if err != nil {
				return 0, err
			}
		}
		v = i
		for _, d := range values {
			v = 31*v + d
		}
		return v, nil
	})

	var mu sync.Mutex
	var wg sync.WaitGroup
	for range 1 + r.IntN(5) {
		run := &modelRun{root: len(keys) - 1 - r.IntN(5), doomed: r.IntN(3) == 0, cause: errors.New("this run's end")}
		ctx, cancel := context.WithCancelCause(context.WithValue(bg, modelRunKey{}, run))
		run.fuse.Store(1 + r.Int32N(20))
		if run.end = func(*task) { cancel(run.cause) }; r.IntN(2) == 0 {
			run.end = func(w *task) { w.Fail(run.cause) }
		}
		p := pools[r.IntN(len(pools))]
		wg.Go(func() {
			defer cancel(nil)
			var got error
			v, err := forkjoin.Run(ctx, p, func(w *task) (v int, _ error) {
				v, got = m.Get(w, run.root)
				return v, nil
			})
			outcome, want := "value", want[run.root]
			switch {
			case errors.Is(err, run.cause):
				outcome = "cancelled"
			case want.panics:
				outcome = "panic"
				assert.ErrorIs(t, err, errOther)
			case !assert.NoError(t, err, "the error of a key does not fail a run"):
			case want.cyclic:
				outcome = "cycle"
				assertCycleOfKeys(t, keys, got)
			case want.failed:
				outcome = "error"
				assert.Same(t, errBoom, got)
			default:
				assert.NoError(t, got)
				assert.Equal(t, want.value, v)
			}
			mu.Lock()
			defer mu.Unlock()
			seen[outcome]++
		})
	}
	wg.Wait()
	for i := range keys {
		assert.LessOrEqual(t, keys[i].sure.Load(), int32(1), "calls for the kept key %d", i)
		if keys[i].calls.Load() > 1 {
			seen["recomputed"]++
		}
	}
}

// assertCycleOfKeys checks that err names a cycle that the graph has.
func assertCycleOfKeys(t *testing.T, keys []modelKey, err error) {
	var deadlock *forkjoin.DeadlockError
	if !assert.ErrorAs(t, err, &deadlock) {
		return
	}
	var cycle []int
	for _, member := range deadlock.Cycle {
		if i, err := strconv.Atoi(member.Name); err == nil { // the others are branches
			cycle = append(cycle, i)
		}
	}
	assert.NotEmpty(t, cycle)
	for at, i := range cycle {
		assert.Contains(t, keys[i].deps, cycle[(at+1)%len(cycle)], fmt.Sprint(err))
	}
}

package graphs

import (
	"context"
	"sync"

	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin"
)

// A problem is a graph and the work of each key. Every solver starts from the root, learns
// a key's dependencies only when it starts on that key, and keeps its results in a map.
type problem struct {
	jobs.Graph
	steps int
}

func (p problem) compute(key int, deps []uint64) uint64 {
	v := uint64(key)
	for _, d := range deps {
		v = 31*v + d
	}
	return v + jobs.Grind(p.steps)
}

func (p problem) serially() uint64 {
	known := make(map[int]uint64)
	var get func(key int) uint64
	get = func(key int) uint64 {
		v, ok := known[key]
		if !ok {
			deps := make([]uint64, len(p.Graph[key]))
			for i, d := range p.Graph[key] {
				deps[i] = get(d)
			}
			v = p.compute(key, deps)
			known[key] = v
		}
		return v
	}
	return get(p.Root())
}

func (p problem) byMemo(t *forkjoin.Task) (uint64, error) {
	var m *forkjoin.Memo[int, uint64]
	m = forkjoin.NewMemo(func(t *forkjoin.Task, key int) (uint64, error) {
		deps, err := m.GetAll(t, p.Graph[key]...)
		return p.compute(key, deps), err
	})
	return m.Get(t, p.Root())
}

// A table gives each key one T, which start makes.
type table[T any] struct {
	mu    sync.Mutex
	known map[int]*T
}

func (tb *table[T]) getAll(keys []int, start func(key int) *T) []*T {
	all := make([]*T, len(keys))
	tb.mu.Lock()
	defer tb.mu.Unlock()
	for i, key := range keys {
		if all[i] = tb.known[key]; all[i] == nil {
			all[i] = start(key)
			tb.known[key] = all[i]
		}
	}
	return all
}

func (p problem) byJoins(t *forkjoin.Task) (uint64, error) {
	futures := table[forkjoin.Future[uint64]]{known: make(map[int]*forkjoin.Future[uint64])}
	var solve func(t *forkjoin.Task, key int) (uint64, error)
	solve = func(t *forkjoin.Task, key int) (_ uint64, err error) {
		all := futures.getAll(p.Graph[key], func(key int) *forkjoin.Future[uint64] {
			return forkjoin.Fork(t, func(t *forkjoin.Task) (uint64, error) { return solve(t, key) })
		})
		deps := make([]uint64, len(all))
		for i := 0; i < len(all) && err == nil; i++ {
			deps[i], err = all[i].Join(t)
		}
		return p.compute(key, deps), err
	}
	return solve(t, p.Root())
}

func (p problem) byGoroutines() uint64 {
	type result struct {
		done  sync.WaitGroup
		value uint64
	}
	results := table[result]{known: make(map[int]*result)}
	var solve func(key int) uint64
	solve = func(key int) uint64 {
		all := results.getAll(p.Graph[key], func(key int) *result {
			r := new(result)
			r.done.Go(func() { r.value = solve(key) })
			return r
		})
		deps := make([]uint64, len(all))
		for i, r := range all {
			r.done.Wait()
			deps[i] = r.value
		}
		return p.compute(key, deps)
	}
	return solve(p.Root())
}

// byRuns starts a run for each key, in the given order, and then lets them join one another.
func (p problem) byRuns(pool *forkjoin.Pool, order []int) (uint64, error) {
	ctx, started := context.Background(), make(chan struct{})
	futures := make([]*forkjoin.Future[uint64], len(order))
	for _, key := range order {
		futures[key] = forkjoin.Async(ctx, pool, func(t *forkjoin.Task) (_ uint64, err error) {
			<-started
			deps := make([]uint64, len(p.Graph[key]))
			for i := 0; i < len(deps) && err == nil; i++ {
				deps[i], err = futures[p.Graph[key][i]].Join(t)
			}
			return p.compute(key, deps), err
		})
	}
	close(started)
	return futures[p.Root()].Get(ctx)
}

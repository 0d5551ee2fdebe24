package forkjoin_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var graphCount = flag.Int("graphs", 20, "number of random join graphs for each configuration")

// Random programs of tasks that start and await each other record every wait
// in a ledger, which judges the detector without any help from it. They run in
// a bubble, so a hang is a failure at once.
func TestRandomJoinGraphs(t *testing.T) {
	var seed uint64
	for _, cycles := range []bool{false, true} {
		t.Run(fmt.Sprintf("cycles=%t", cycles), func(t *testing.T) {
			testenv.EachProcs(t, func(t *testing.T) {
				eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
					first, count := seed, max(testenv.Scaled(*graphCount), 6)
					seed += uint64(count)
					synctest.Test(t, func(t *testing.T) { runJoinGraphs(t, cfg, first, count, cycles) })
				})
			})
		})
	}
}

func runJoinGraphs(t *testing.T, cfg forkjoin.Config, first uint64, count int, cycles bool) {
	hooked := cfg
	hooked.Workers, hooked.Threads.OnStart = 1, func(int) {}
	flipped := cfg
	flipped.Threads.Unlocked = !cfg.Threads.Unlocked
	pools := []*forkjoin.Pool{newPool(t, cfg), newPool(t, flipped), newPool(t, hooked)}

	var granted, refused int
	for seed := first; seed < first+uint64(count); seed++ {
		g := newJoinGraph(t, seed, pools, cycles)
		g.run()
		require.NoError(t, g.ledger.verdict(), "seed %d", seed)
		require.False(t, t.Failed(), "seed %d", seed)
		granted, refused = granted+g.ledger.granted, refused+len(g.ledger.refused)
	}
	assert.Positive(t, granted)
	assert.Equal(t, cycles, refused > 0)
}

// The ways to start a task. Its starter waits for the first three.
const (
	asFork = iota
	asBranch
	asNestedRun
	asAsync
	asStage
)

// A joinGraph is a random program. A task may await any future that exists by
// then, so it never waits for anything but tasks.
type joinGraph struct {
	t      *testing.T
	seed   uint64
	pools  []*forkjoin.Pool
	ctx    context.Context // every run's comes from it, so that all have one deadline
	tasks  []plannedTask   // a starter comes before the tasks that it starts
	cycles bool
	ledger *ledger
}

type plannedTask struct {
	how      int
	children []int
	rank     float64 // with no cycles, a task awaits only those of lower rank
}

func newJoinGraph(t *testing.T, seed uint64, pools []*forkjoin.Pool, cycles bool) *joinGraph {
	r := rand.New(rand.NewPCG(seed, 0))
	g := &joinGraph{t: t, seed: seed, pools: pools[:1+r.IntN(len(pools))], ctx: bg, cycles: cycles}
	g.tasks = make([]plannedTask, 4+r.IntN(28))
	g.tasks[0] = plannedTask{how: asAsync, rank: 1}
	for id := 1; id < len(g.tasks); id++ {
		starter := &g.tasks[r.IntN(1+r.IntN(id))]
		starter.children = append(starter.children, id)
		planned := plannedTask{how: max(r.IntN(asStage+3)-2, asFork), rank: r.Float64()}
		if planned.how <= asNestedRun {
			planned.rank *= starter.rank
		}
		g.tasks[id] = planned
	}
	g.ledger = newLedger(len(g.tasks))
	return g
}

func (g *joinGraph) run() {
	watchdog, cancel := context.WithTimeout(bg, time.Hour)
	defer cancel()
	if g.seed%3 == 0 {
		g.ctx = watchdog
	}
	g.ledger.publish(0, forkjoin.Async(g.ctx, g.pools[0], g.body(0)))
	for id, planned := range g.tasks {
		if planned.how != asBranch && planned.how != asNestedRun {
			require.NoError(g.t, testenv.ErrOf(g.ledger.future(id).Get(watchdog)), "seed %d, task %d", g.seed, id)
		}
	}
}

// body returns the function of a task, which mixes its starts with waits.
func (g *joinGraph) body(id int) func(*task) (int, error) {
	return func(w *task) (int, error) {
		r := rand.New(rand.NewPCG(g.seed, uint64(1+id)))
		if r.IntN(4) > 0 { // a name takes a branch off the fast path
			w.SetName(strconv.Itoa(id))
		}
		var branches []func(*task)
		for _, child := range g.tasks[id].children {
			if g.tasks[child].how <= asNestedRun {
				g.ledger.depend(id, child)
			}
			if g.tasks[child].how == asBranch {
				branches = append(branches, func(w *task) { g.body(child)(w) })
			} else {
				g.start(w, r, child)
			}
			if r.IntN(4) == 0 {
				g.await(w, r, id)
			}
		}
		if len(branches) == 2 {
			splitters["Split"](w, branches[0], branches[1])
		} else {
			forkjoin.Do(w, branches...)
		}
		for range r.IntN(3) {
			g.await(w, r, id)
		}
		if r.IntN(4) == 0 {
			w.Wait()
		}
		pause(r)
		g.ledger.finish(id)
		return id, nil
	}
}

func pause(r *rand.Rand) {
	switch r.IntN(6) {
	case 0:
		runtime.Gosched()
	case 1:
		time.Sleep(time.Duration(r.IntN(5)) * time.Millisecond)
	}
}

// context returns a context for work that w starts, on a random pool.
func (g *joinGraph) context(w *task, r *rand.Rand) context.Context {
	return forkjoin.WithPool([]context.Context{g.ctx, w.Context()}[r.IntN(2)], g.pools[r.IntN(len(g.pools))])
}

func (g *joinGraph) start(w *task, r *rand.Rand, id int) {
	switch g.tasks[id].how {
	case asFork:
		g.ledger.publish(id, forkjoin.Fork(w, g.body(id)))
	case asNestedRun:
		w.Fail(testenv.ErrOf(forkjoin.Run(g.context(w, r), nil, g.body(id))))
	case asAsync:
		g.ledger.publish(id, forkjoin.Async(g.context(w, r), nil, g.body(id)))
	case asStage:
		input := resolved(0)
		if target, ok := g.pick(r, id); ok {
			input = g.ledger.future(target)
			g.ledger.depend(id, target)
		}
		g.ledger.publish(id, forkjoin.Then(g.context(w, r), input, func(ctx context.Context, _ int) (int, error) {
			return forkjoin.Run(ctx, nil, g.body(id))
		}))
	}
}

// pick chooses a task for id to await, and prefers an unfinished one.
func (g *joinGraph) pick(r *rand.Rand, id int) (target int, ok bool) {
	for _, candidate := range r.Perm(len(g.tasks)) {
		if g.ledger.future(candidate) != nil && (g.cycles || g.tasks[candidate].rank < g.tasks[id].rank) {
			if target, ok = candidate, true; !g.ledger.finished(candidate) {
				break
			}
		}
	}
	return target, ok
}

// await has the task id wait for others, directly or through combinators.
func (g *joinGraph) await(w *task, r *rand.Rand, id int) {
	pause(r)
	target, ok := g.pick(r, id)
	if !ok {
		return
	}
	f, targets := g.ledger.future(target), []int{target}
	for r.IntN(3) == 0 {
		switch r.IntN(3) {
		case 0:
			f = forkjoin.Then(g.context(w, r), f, func(_ context.Context, v int) (int, error) { return v, nil })
		case 1:
			f = forkjoin.Catch(g.context(w, r), f, func(_ context.Context, err error) (int, error) { return 0, err })
		case 2:
			other, _ := g.pick(r, id)
			targets = append(targets, other)
			inputs, i := []*future{g.ledger.future(other)}, r.IntN(2)
			all := forkjoin.All(slices.Insert(inputs, i, f)...)
			f = forkjoin.Then(g.context(w, r), all, func(_ context.Context, vs []int) (int, error) { return vs[i], nil })
		}
	}

	var v int
	var err error
	if how := r.IntN(5); how < 3 {
		v, err = f.Get([]context.Context{bg, g.ctx, w.Context()}[how])
	} else {
		v, err = f.Join(w)
	}
	if deadlock, ok := errors.AsType[*forkjoin.DeadlockError](err); ok {
		g.ledger.refuse(id, targets, cycleNames(deadlock))
	} else if assert.NoError(g.t, err) && assert.Equal(g.t, target, v) {
		g.ledger.grant(id, targets)
	}
}

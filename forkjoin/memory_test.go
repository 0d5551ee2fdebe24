package forkjoin_test

import (
	"context"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func visit(w *task, depth uint8) {
	if depth > 0 {
		forkjoin.SplitDo(w, visit, depth-1, depth-1)
	}
}

func one(*task) (int, error) { return 1, nil }

func TestAllocationsInSteadyState(t *testing.T) {
	for name, c := range map[string]struct {
		op   func(*task)
		want float64
	}{
		"Split":             {func(w *task) { fib(w, 10) }, 0},
		"SplitDo":           {func(w *task) { visit(w, 6) }, 0},
		"alternating types": {func(w *task) { fib(w, 6); visit(w, 4) }, 0},
		"Fork":              {func(w *task) { forkjoin.Fork(w, one).Join(w) }, 1},
		"Go":                {func(w *task) { w.Go(func(*task) error { return nil }); w.Wait() }, 1},
		"Split in a fork": {func(w *task) {
			forkjoin.Fork(w, func(w *task) (int, error) { return fib(w, 10), nil }).Join(w)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
				p := newPool(t, forkjoin.Config{Workers: 1, Threads: threads})
				assert.NoError(t, p.Do(bg, func(w *task) error {
					assert.Equal(t, c.want, testing.AllocsPerRun(100, func() { c.op(w) }))
					return nil
				}))
			})
		})
	}
}

func TestABatchOfGoSharesAllocations(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	assert.NoError(t, p.Do(bg, func(w *task) error {
		assert.LessOrEqual(t, testing.AllocsPerRun(100, func() {
			for range 100 {
				w.Go(func(*task) error { return nil })
			}
			w.Wait()
		}), 20.0)
		return nil
	}))
}

func TestAFinishedGoKeepsNoClosureWhileItsParentRuns(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	assert.NoError(t, p.Do(bg, func(w *task) error {
		b, ran := new(blob), testenv.NewGate()
		ref := weak.Make(b)
		w.Go(func(*task) error {
			b[0]++
			ran.Open()
			return nil
		})
		ran.Wait()
		assertCollectable(t, ref)
		return nil
	}))
}

func TestStolenBranchesAllocateNothing(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	started := make(chan struct{})
	branch := func(_ *task, first bool) {
		if first {
			<-started
		} else {
			started <- struct{}{}
		}
	}
	assert.NoError(t, p.Do(bg, func(w *task) error {
		assert.Zero(t, testing.AllocsPerRun(100, func() { forkjoin.SplitDo(w, branch, true, false) }))
		return nil
	}))
	assert.Greater(t, p.Stats().Steals, int64(100))
}

// A blob is too large to share a block of memory with anything else.
type blob [1 << 10]byte

func (*blob) Error() string { return "blob" }

func assertCollectable(t *testing.T, ref weak.Pointer[blob]) {
	t.Helper()
	// A worker may take a moment to come to rest.
	for pause := time.Millisecond; pause < 4*time.Second && ref.Value() != nil; pause *= 2 {
		time.Sleep(pause)
		runtime.GC()
	}
	assert.True(t, ref.Value() == nil, "the pool keeps it alive")
}

func TestIdlePoolKeepsNothingOfFinishedTasks(t *testing.T) {
	type key struct{}
	holding := func(b *blob) func(*task) (*blob, error) {
		return func(*task) (*blob, error) { return b, nil }
	}
	pass := func(_ *task, b *blob) *blob { return b }
	for name, use := range map[string]func(p *forkjoin.Pool, b *blob){
		"Run":     func(p *forkjoin.Pool, b *blob) { forkjoin.Run(bg, p, holding(b)) },
		"Async":   func(p *forkjoin.Pool, b *blob) { forkjoin.Async(bg, p, holding(b)).Get(bg) },
		"context": func(p *forkjoin.Pool, b *blob) { forkjoin.Run(context.WithValue(bg, key{}, b), p, poolName) },
		"labelled context": func(p *forkjoin.Pool, b *blob) {
			pprof.Do(context.WithValue(bg, key{}, b), pprof.Labels("k", "v"), func(ctx context.Context) {
				forkjoin.Run(ctx, p, func(w *task) (int, error) { bothStolen(w, idle, idle); return 0, nil })
			})
			pprof.SetGoroutineLabels(bg)
		},
		"Split": func(p *forkjoin.Pool, b *blob) {
			p.Do(bg, func(w *task) error { forkjoin.Split(w, pass, b, b); fib(w, 3); return nil })
		},
		"stolen branch": func(p *forkjoin.Pool, b *blob) {
			p.Do(bg, func(w *task) error { bothStolen(w, idle, func(*task) { panic(b) }); return nil })
		},
		"forks": func(p *forkjoin.Pool, b *blob) {
			p.Do(bg, func(w *task) error {
				first := forkjoin.Fork(w, holding(b))
				forkjoin.Fork(w, holding(b)).Cancel()
				forkjoin.Fork(w, fails(b))
				return testenv.ErrOf(first.Join(w))
			})
		},
		"errors of Go": func(p *forkjoin.Pool, b *blob) {
			p.Do(bg, func(w *task) error {
				for range 10 {
					w.Go(func(*task) error { return b })
				}
				return nil
			})
		},
		"joins between runs": func(p *forkjoin.Pool, b *blob) {
			// Each sleeps for the one before, so the detector has a graph to search.
			promise, f := forkjoin.NewPromise[*blob]()
			fs := []*forkjoin.Future[*blob]{f}
			for i := range 4 {
				fs = append(fs, forkjoin.Async(bg, p, fs[i].Join))
				for p.Stats().Waiting <= int64(i) {
					runtime.Gosched()
				}
			}
			promise.Resolve(b)
			forkjoin.All(fs...).Get(bg)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachLocking(t, func(t *testing.T, threads forkjoin.Threads) {
				p, b := newPool(t, forkjoin.Config{Workers: 2, Threads: threads}), new(blob)
				ref := weak.Make(b)
				use(p, b)
				assertCollectable(t, ref)
			})
		})
	}
}

func TestSettledFutureKeepsOnlyItsOwnResult(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	ctx := forkjoin.WithPool(bg, p)
	holding := func(b *blob) *forkjoin.Future[*blob] {
		return forkjoin.Async(bg, p, func(*task) (*blob, error) { return b, nil })
	}
	for name, derive := range map[string]func(*blob) *future{
		"closure": func(b *blob) *future {
			return forkjoin.Async(bg, p, func(*task) (int, error) { return int(b[0]), nil })
		},
		"input": func(b *blob) *future {
			return forkjoin.Then(ctx, holding(b), func(context.Context, *blob) (int, error) { return 0, nil })
		},
		"parent and sibling": func(b *blob) (f *future) {
			forkjoin.Run(bg, p, func(w *task) (*blob, error) {
				forkjoin.Fork(w, func(*task) (*blob, error) { return b, nil })
				f = forkjoin.Fork(w, one)
				return b, nil
			})
			return f
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := new(blob)
			ref, f := weak.Make(b), derive(b)
			require.NoError(t, testenv.ErrOf(f.Get(bg)))
			assertCollectable(t, ref)
			runtime.KeepAlive(f)
		})
	}
}

func TestMemoryDoesNotFollowTheNumberOfTasks(t *testing.T) {
	longLived, cancel := context.WithCancel(bg)
	defer cancel()
	_, never := forkjoin.NewPromise[int]()
	var previous *future
	for name, step := range map[string]func(*task){
		"observed errors": func(w *task) { forkjoin.Fork(w, fails(errBoom)).Join(w) },
		"cancelled forks": func(w *task) { forkjoin.Fork(w, one).Cancel() },
		"pipelined joins": func(w *task) {
			f := forkjoin.Fork(w, one)
			previous.Join(w)
			previous = f
		},
		"nested runs": func(w *task) {
			forkjoin.Run(w.Context(), nil, func(w *task) (int, error) { return 0, w.Context().Err() })
		},
		"stages":           func(w *task) { forkjoin.Then(w.Context(), resolved(1), increment).Join(w) },
		"cancelled stages": func(w *task) { forkjoin.Then(w.Context(), never, increment).Cancel() },
		"lost races":       func(w *task) { forkjoin.Any(never, resolved(1), never).Join(w) },
	} {
		t.Run(name, func(t *testing.T) {
			const n = 20_000
			p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
			assert.NoError(t, p.Do(longLived, func(w *task) error {
				previous = resolved(0)
				before := testenv.LiveHeap()
				for range n {
					step(w)
				}
				assert.Less(t, testenv.LiveHeap()-before, int64(16*n))
				return nil
			}))
		})
	}
}

package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent")) // Go's own, on WebAssembly
}

// A cell is the least Result.
type cell struct {
	name    string
	settled atomic.Bool
	done    chan struct{}
	needs   []Result
}

func newCell(name string) *cell { return &cell{name: name, done: make(chan struct{})} }

func (c *cell) Settled() bool         { return c.settled.Load() }
func (c *cell) Needs() []Result       { return c.needs }
func (c *cell) Done() <-chan struct{} { return c.done }

func (c *cell) settle() {
	c.settled.Store(true)
	close(c.done)
}

func (c *cell) work(fn func(*Piece)) Work {
	return Work{Result: c, Run: func(p *Piece) {
		defer c.settle()
		defer p.Wait()
		fn(p)
	}}
}

func work(fn func(*Piece)) Work { return newCell("").work(fn) }

func start(seed uint64) *Scheduler {
	return New(Config{Seed: seed, Workers: 2, Patience: new(Patience), Look: func() Activity {
		s := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
		if metrics.Read(s); s[0].Value.Uint64()+s[1].Value.Uint64() > 1 {
			return Busy
		}
		return Idle
	}})
}

// schedule runs fn as a piece of a new scheduler with two workers.
func schedule(seed uint64, fn func(*Piece)) {
	s := start(seed)
	defer s.Close()
	s.Current().Call(work(fn))
}

func eachSeed(fn func(*Piece)) {
	for seed := range uint64(10) {
		schedule(seed, fn)
	}
}

// tree calls leaf for each index from lo up to hi, in a piece of its own.
func tree(p *Piece, lo, hi int, leaf func(*Piece, int)) {
	if mid := (lo + hi) / 2; mid > lo {
		p.Call(work(func(p *Piece) { tree(p, lo, mid, leaf) }), work(func(p *Piece) { tree(p, mid, hi, leaf) }))
	} else {
		leaf(p, lo)
	}
}

func TestSeedDecidesTheOrder(t *testing.T) {
	trace := func(seed uint64) string {
		var mu sync.Mutex
		var order []int
		schedule(seed, func(p *Piece) {
			tree(p, 0, 20, func(p *Piece, i int) {
				p.Fork(work(func(*Piece) {
					for start := time.Now(); i == 7 && time.Since(start) < 3*time.Millisecond; {
					}
					mu.Lock()
					defer mu.Unlock()
					order = append(order, i)
				}))
			})
		})
		require.ElementsMatch(t, testenv.UpTo(20), order)
		return fmt.Sprint(order)
	}
	seen := map[string]bool{}
	for seed := range uint64(10) {
		order := trace(seed)
		assert.Equal(t, order, trace(seed))
		seen[order] = true
	}
	assert.Len(t, seen, 10)
}

func TestLargeRecursionKeepsFewGoroutines(t *testing.T) {
	before, most := runtime.NumGoroutine(), atomic.Int64{}
	schedule(0, func(p *Piece) {
		tree(p, 0, 1<<12, func(*Piece, int) { most.Store(max(most.Load(), int64(runtime.NumGoroutine()))) })
	})
	assert.Less(t, int(most.Load())-before, lingering+400)
}

func TestBlockedPieceIsSetLoose(t *testing.T) {
	blocks := map[string]func() (block, unblock func()){
		"channel": func() (func(), func()) {
			c := make(chan int)
			return func() { <-c }, func() { c <- 1 }
		},
		"mutex": func() (func(), func()) {
			var mu sync.Mutex
			mu.Lock()
			return mu.Lock, mu.Unlock
		},
		"Gosched": func() (func(), func()) {
			var set atomic.Bool
			return func() {
				for !set.Load() {
					runtime.Gosched()
				}
			}, func() { set.Store(true) }
		},
	}
	for name, pair := range blocks {
		t.Run(name, func(t *testing.T) {
			block, unblock := pair()
			var passed bool
			s := start(0)
			defer s.Close()
			s.Patience.others.overran.Store(name == "Gosched") // or it takes a second
			s.Current().Call(work(func(p *Piece) {
				blocking := newCell("")
				p.Fork(work(func(p *Piece) {
					p.Await(context.Background(), blocking, false)
					unblock()
				}))
				blocking.settle()
				block()
				passed = true
			}))
			assert.True(t, passed)
		})
	}
}

func TestTurnIsEndedByEvidenceOrElseByTime(t *testing.T) {
	// looks returns how many it takes, a millisecond apart, if they go round seen.
	looks := func(tr turn, seen ...Activity) (n int) {
		for !tr.stalled(seen[n%len(seen)], time.Millisecond) {
			n++
		}
		return n + 1
	}
	assert.Equal(t, sureLooks, looks(turn{temper: new(temper)}, Idle))
	assert.Equal(t, doubtfulLooks, looks(turn{temper: new(temper)}, Away))
	assert.Equal(t, doubtfulLooks, looks(turn{temper: new(temper), locked: true}, Idle))
	assert.Equal(t, 1000, looks(turn{temper: new(temper)}, Busy, Idle), "stray looks do not add up")

	learnt := turn{temper: new(temper), locked: true}
	looks(learnt, Idle)
	assert.Equal(t, 1, looks(learnt, Idle))
	assert.Equal(t, 1000, looks(learnt, Busy), "a block does not shorten the turn of a piece that computes")
	assert.Equal(t, 20, looks(learnt, Busy))

	suspended := turn{temper: new(temper)}
	assert.False(t, suspended.stalled(Busy, time.Minute))
}

func TestSleepsOverlapExactlyInABubble(t *testing.T) {
	s := start(0)
	defer s.Close()
	synctest.Test(t, func(t *testing.T) {
		start, root := time.Now(), newCell("")
		s.Start(root.work(func(p *Piece) { tree(p, 0, 8, func(*Piece, int) { time.Sleep(time.Hour) }) }))
		<-root.done
		assert.Equal(t, time.Hour, time.Since(start))
	})
}

func TestCycleIsReportedToTheWaitThatClosesIt(t *testing.T) {
	eachSeed(func(p *Piece) {
		ring := []*cell{newCell("a"), newCell("b"), newCell("c")}
		var reports atomic.Int32
		for i, c := range ring {
			p.Fork(c.work(func(p *Piece) {
				if cycle := p.Await(context.Background(), ring[(i+1)%3], false); cycle != nil {
					reports.Add(1)
					assert.True(t, slices.Equal(cycle, []Result{c, ring[(i+1)%3], ring[(i+2)%3]}))
				}
			}))
		}
		p.Wait()
		assert.EqualValues(t, 1, reports.Load())
	})
}

func TestCancelledWaitIsOnNoCycle(t *testing.T) {
	eachSeed(func(p *Piece) {
		a, b := newCell("a"), newCell("b")
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		waiting := make(chan struct{})
		p.Fork(a.work(func(p *Piece) {
			close(waiting)
			p.Await(ctx, b, false)
		}))
		p.Fork(b.work(func(p *Piece) {
			<-waiting
			cancel()
			assert.Nil(t, p.Await(context.Background(), a, false))
		}))
		p.Wait()
	})
}

func TestWorkerIndexHasOneUserAtATimeAndStaysSmall(t *testing.T) {
	eachSeed(func(p *Piece) {
		var sums [4]int
		var count func(p *Piece, depth int)
		count = func(p *Piece, depth int) {
			w := p.Worker()
			sums[w]++
			if depth > 0 {
				forked := newCell("")
				p.Fork(forked.work(func(p *Piece) { count(p, depth-1) }))
				sums[w]++
				p.Await(context.Background(), forked, true)
				tree(p, 0, 2, func(p *Piece, _ int) { count(p, depth-1) })
			}
			assert.Equal(t, w, p.Worker())
		}
		count(p, 4)
		assert.Equal(t, 121+40, sums[0]+sums[1]+sums[2]+sums[3])
	})
}

func TestContextEndsWithWhatEnclosesIt(t *testing.T) {
	s := start(0)
	defer s.Close()
	cause := errors.New("cause")
	outer := s.NewContext(context.Background())
	polled, watched := s.NewContext(s.NewContext(outer)), s.NewContext(s.NewContext(outer))
	done := watched.Done()
	outer.Cancel(cause)
	assert.Equal(t, context.Canceled, polled.Err())
	assert.Equal(t, cause, context.Cause(polled))
	<-done

	base, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	derived, cancel := context.WithCancel(s.NewContext(s.NewContext(base)))
	defer cancel()
	<-derived.Done()
	assert.Equal(t, context.DeadlineExceeded, derived.Err())
}

func TestSuccessorsKeepNoLineOfContexts(t *testing.T) {
	s := start(0)
	defer s.Close()
	c := s.NewContext(context.Background())
	for range 100 {
		next := s.NewContext(c)
		c.Succeed()
		c = next
	}
	assert.Len(t, channels(c), 2)
}

package scheduler_test

import (
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
)

// These count events, and so say the same on any number of cores.

func eachSize(t *testing.T, test func(t *testing.T, workers int)) {
	for _, n := range []int{16, 64, 192} {
		t.Run(fmt.Sprint("workers=", n), func(t *testing.T) { test(t, n) })
	}
}

// With no KeepAlive every wake-up calls Start, which here takes a second of the bubble's
// time. So the seconds until all are at work are the longest chain of wake-ups.
func TestAParkedSchedulerFillsByALogarithmicChainOfWakeUps(t *testing.T) {
	// Each is the first of n jobs, all of which call stay.
	for name, burst := range map[string]func(c *crew, w *worker, n int, stay job){
		"outside": func(c *crew, w *worker, n int, stay job) {
			for range n - 1 {
				c.submit(stay)
			}
			stay(w)
		},
		"pushed": func(_ *crew, w *worker, n int, stay job) {
			for range n - 1 {
				push(w, stay)
			}
			stay(w)
		},
		"each thief offers two": func(_ *crew, w *worker, _ int, stay job) {
			var branch job
			var over atomic.Bool
			branch = func(w *worker) {
				for i := 0; i < 2 && !over.Load(); i++ {
					w.Offer(&branch)
					defer w.Retract()
				}
				stay(w)
				over.Store(true)
			}
			branch(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSize(t, func(t *testing.T, n int) {
				synctest.Test(t, func(t *testing.T) {
					c := start(t, config{Workers: n, Threads: scheduler.Threads{Unlocked: true}})
					c.startup.Store(int64(time.Second))
					var all sync.WaitGroup
					var arrived atomic.Int32
					all.Add(n)
					g, began := newGate(t), time.Now()
					c.submit(func(w *worker) {
						burst(c, w, n, func(*worker) {
							if int(arrived.Add(1)) <= n {
								all.Done()
							}
							g.Wait()
						})
					})
					all.Wait()
					chain, wakeups := int(time.Since(began)/time.Second), int(c.Stats().Wakeups)
					t.Logf("a chain of %d, and %d wake-ups in all", chain, wakeups)
					assert.LessOrEqual(t, chain, 2*bits.Len(uint(n)))
					if name != "each thief offers two" { // whose jobs come only as it goes
						assert.LessOrEqual(t, chain, 1+bits.Len(uint(n)), "each round doubles")
					}
					assert.LessOrEqual(t, wakeups, 2*n)
					c.startup.Store(0)
				})
			})
		})
	}
}

func TestAFailedSearchProbesABoundedNumberOfVictims(t *testing.T) {
	eachSize(t, func(t *testing.T, n int) {
		_, workers := lendAll(t, n)
		for _, w := range workers[1:] {
			push(w, nothing)
		}
		reached := map[*job]bool{}
		for searches := 0; len(reached) < n-1 && searches < 100*n; searches++ {
			probes := 0
			workers[0].Steal(func(j *job) bool {
				probes++
				reached[j] = true
				return false
			})
			if !assert.Equal(t, 8, probes) {
				break
			}
		}
		assert.Len(t, reached, n-1, "later searches reach the others")
	})
}

func TestOneSearchFindsAJobWhenTheOldestThirdOfTheWorkersHasRunDry(t *testing.T) {
	eachSize(t, func(t *testing.T, n int) {
		_, workers := lendAll(t, n)
		for _, w := range workers[1:] {
			if push(w, nothing); w.Index() < n/3 {
				w.Rob(nil)
			}
		}
		for range 1000 {
			found := false
			workers[0].Steal(func(*job) bool {
				found = true
				return false
			})
			if !assert.True(t, found) {
				break
			}
		}
	})
}

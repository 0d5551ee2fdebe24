package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLostUpdateNeedsOnePreemption(t *testing.T) {
	program := func() {
		var n Int32
		for range 2 {
			Go(func() { n.Store(n.Load() + 1) })
		}
		Quiesce()
		Assert(n.Load() == 2, "lost update")
	}
	assert.Empty(t, Explore(0, program).Failure)
	res := Explore(3, program)
	assert.Equal(t, "lost update", res.Failure)
	assert.Equal(t, 1, res.Preemptions)
}

func TestMutexExcludes(t *testing.T) {
	res := Explore(4, func() {
		var n Int32
		var mu Mutex
		for range 3 {
			Go(func() {
				mu.Lock()
				defer mu.Unlock()
				n.Store(n.Load() + 1)
			})
		}
		Quiesce()
		Assert(n.Load() == 3, "lost update")
	})
	assert.Empty(t, res.Failure)
	assert.GreaterOrEqual(t, res.Schedules, 6)
}

func TestEveryInterleavingIsReached(t *testing.T) {
	orders := map[string]bool{}
	Explore(8, func() {
		var turn Int32
		var order [8]byte
		for _, name := range []byte("ab") {
			Go(func() {
				for range 4 {
					order[turn.Add(1)-1] = name
				}
			})
		}
		Quiesce()
		orders[string(order[:])] = true
	})
	assert.Len(t, orders, 70) // 8 choose 4
}

// randomProgram returns three goroutines that share two variables, a mutex and
// a channel. It adds all that they saw to outcomes.
func randomProgram(seed uint64, outcomes map[string]bool) func() {
	return func() {
		rng := rand.New(rand.NewPCG(seed, 0))
		var vars [2]Int32
		var mu Mutex
		var guarded int32
		var saw [3][3]int32
		c := make(chan int32, 1)
		for g := range saw {
			ops := [3]int{rng.IntN(12), rng.IntN(12), rng.IntN(12)}
			Go(func() {
				for i, op := range ops {
					v, mine, out := &vars[op%2], int32(1+3*g+i), &saw[g][i]
					switch op / 2 {
					case 0:
						*out = v.Load()
					case 1:
						v.Store(mine)
					case 2:
						if v.CompareAndSwap(0, mine) {
							*out = 1
						}
					case 3:
						mu.Lock()
						*out, guarded = guarded+v.Load(), mine
						mu.Unlock()
					case 4:
						if Select(true, Sending(c)) == 0 {
							c <- mine
						}
					case 5:
						if Select(true, Receiving(c)) == 0 {
							*out = <-c
						}
					}
				}
			})
		}
		Quiesce()
		outcomes[fmt.Sprint(saw, vars[0].Load(), vars[1].Load(), guarded, len(c))] = true
	}
}

func TestMergingStatesLosesNoOutcome(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		merged, all := map[string]bool{}, map[string]bool{}
		fewer := explore(2, true, randomProgram(seed, merged))
		more := explore(2, false, randomProgram(seed, all))
		require.Empty(t, fewer.Failure+more.Failure)
		require.Equal(t, all, merged, "seed %d", seed)
		require.Less(t, fewer.Schedules, more.Schedules)
	}
}

func TestFailuresAreNamed(t *testing.T) {
	calls := 0
	for want, program := range map[string]func(){
		"deadlock: goroutines [2]": func() { Go(func() { <-Receive(make(chan int)) }) },
		"deadlock: goroutines [1]": func() { <-Receive(NewTimer(0).C) },
		"panic: oh":                func() { Go(func() { panic("oh") }) },
		"livelock": func() {
			var set Bool
			Go(func() { set.Store(true) })
			for !set.Load() {
			}
		},
		"not deterministic": func() {
			var n Int32
			if calls++; calls == 2 {
				n.Add(1)
			}
			Choose(2)
		},
		"published too early": func() {
			var set Bool
			data := 0
			Go(func() { set.Store(true); data = 1 })
			Go(func() { Assert(!set.Load() || data == 1, "published too early") })
		},
	} {
		assert.Contains(t, Explore(2, program).Failure, want)
	}
}

func TestSelectTriesEachReadyCase(t *testing.T) {
	taken := map[int]bool{}
	res := Explore(0, func() {
		timer, closed := NewTimer(0), make(chan int)
		Elapse()
		Close(closed)
		taken[Select(true, Receiving(timer.C), Receiving(make(chan int)), Receiving(closed))] = true
	})
	assert.Empty(t, res.Failure)
	assert.Equal(t, map[int]bool{0: true, 2: true}, taken)
}

func TestGoexitEndsOnlyItsGoroutine(t *testing.T) {
	res := Explore(2, func() {
		done := make(chan int)
		Go(func() {
			defer Close(done)
			runtime.Goexit()
		})
		<-Receive(done)
	})
	assert.Empty(t, res.Failure)
}

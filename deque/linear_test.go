package deque

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A call is the input of a recorded operation. The output is an id, or none.
type call struct {
	method string
	id     int // of a Push
}

// sequential is a deque that does one thing at a time.
var sequential = porcupine.Model{
	Init:  func() any { return []int(nil) },
	Equal: func(a, b any) bool { return slices.Equal(a.([]int), b.([]int)) },
	Step: func(state, input, output any) (bool, any) {
		ids, c := state.([]int), input.(call)
		switch {
		case c.method == "Push":
			return true, append(slices.Clip(ids), c.id)
		case len(ids) == 0, c.method == "StealOdd" && ids[0]%2 == 0:
			return output == none, ids
		case c.method == "Pop":
			return output == ids[len(ids)-1], ids[:len(ids)-1]
		}
		return output == ids[0], ids[1:]
	},
}

// record runs an owner and three thieves on a ring of 2, and returns what each
// call did and when, by a shared counter.
func record(seed uint64) []porcupine.Operation {
	d := startingAt(2, 1<<32-4)
	var clock atomic.Int64
	logs := make([][]porcupine.Operation, 4)
	var wg sync.WaitGroup
	for client := range logs {
		rng := rand.New(rand.NewPCG(seed, uint64(client)))
		methods := []string{"Steal", "StealOdd"}
		calls := 15
		if client == 0 {
			methods, calls = []string{"Push", "Push", "Pop"}, 60
		}
		// Yielding inside a call makes calls overlap even on one processor.
		dawdle := func() {
			if rng.IntN(3) == 0 {
				runtime.Gosched()
			}
		}
		wg.Go(func() {
			for id := range calls {
				c := call{methods[rng.IntN(len(methods))], id}
				dawdle()
				begin := clock.Add(1)
				var got *int
				switch c.method {
				case "Push":
					d.Push(new(id))
				case "Pop":
					got = d.Pop()
				case "Steal":
					got = d.Steal()
				case "StealOdd":
					got = d.StealIf(func(id *int) bool { dawdle(); return *id%2 == 1 })
				}
				logs[client] = append(logs[client], porcupine.Operation{
					ClientId: client, Input: c, Call: begin, Output: idOf(got), Return: clock.Add(1),
				})
			}
		})
	}
	wg.Wait()
	return slices.Concat(logs...)
}

func TestHistoriesAreLinearizable(t *testing.T) {
	histories := 2000
	if testing.Short() {
		histories = 100
	}
	overlapped := 0
	for seed := range uint64(histories) {
		history := record(seed)
		require.True(t, porcupine.CheckOperations(sequential, history), "seed %d: %v", seed, history)
		for _, op := range history {
			if op.Return > op.Call+1 && op.Output != none {
				overlapped++
			}
		}
	}
	assert.Positive(t, overlapped, "no item was taken while another call ran")
	t.Logf("%d histories, in which %d calls took an item while another ran", histories, overlapped)
}

func TestCheckerRefusesImpossibleHistories(t *testing.T) {
	op := func(method string, id int, begin, end int64) porcupine.Operation {
		return porcupine.Operation{Input: call{method, id}, Output: id, Call: begin, Return: end}
	}
	pushes := []porcupine.Operation{op("Push", 0, 1, 2), op("Push", 1, 3, 4)}
	require.True(t, porcupine.CheckOperations(sequential, pushes))
	for name, rest := range map[string][]porcupine.Operation{
		"taken twice":        {op("Steal", 0, 5, 8), op("Steal", 0, 6, 7)},
		"stolen from below":  {op("Steal", 1, 5, 6)},
		"popped from above":  {op("Pop", 0, 5, 6)},
		"nil when not empty": {op("Steal", 0, 5, 8), op("Steal", none, 6, 7)},
	} {
		assert.False(t, porcupine.CheckOperations(sequential, slices.Concat(pushes, rest)), name)
	}
}

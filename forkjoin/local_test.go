package forkjoin_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ExampleLocal() {
	leaves := forkjoin.NewLocal[int](nil)
	var descend func(t *forkjoin.Task, depth int)
	descend = func(t *forkjoin.Task, depth int) {
		if depth == 0 {
			*leaves.Get(t)++
			return
		}
		forkjoin.SplitDo(t, descend, depth-1, depth-1)
	}
	err := forkjoin.Default().Do(context.Background(), func(t *forkjoin.Task) error {
		descend(t, 10)
		return nil
	})
	total := 0
	for _, n := range leaves.All() {
		total += *n
	}
	fmt.Println(total, err)
	// Output: 1024 <nil>
}

// gatherLocally appends each element of s to its worker's value.
func gatherLocally(p *forkjoin.Pool, l *forkjoin.Local[[]int], s []int) error {
	var halves func(*task, []int)
	halves = func(t *task, s []int) {
		if len(s) > 1 {
			forkjoin.SplitDo(t, halves, s[:len(s)/2], s[len(s)/2:])
			return
		}
		mine := l.Get(t)
		*mine = append(*mine, s...)
	}
	return p.Do(bg, func(t *task) error { halves(t, s); return nil })
}

func TestALocalSharedByTwoPoolsLosesNothing(t *testing.T) {
	eachConfig(t, func(t *testing.T, cfg forkjoin.Config) {
		var made atomic.Int64
		l := forkjoin.NewLocal(func() []int { made.Add(1); return nil })
		assert.Empty(t, l.All())
		in := rand.New(rand.NewPCG(1, uint64(cfg.Workers))).Perm(4000)
		var wg sync.WaitGroup
		for part := range slices.Chunk(in, len(in)/2) {
			p := newPool(t, cfg)
			wg.Go(func() { assert.NoError(t, gatherLocally(p, l, part)) })
		}
		wg.Wait()

		var got []int
		for _, v := range l.All() {
			got = append(got, *v...)
		}
		slices.Sort(got)
		assert.Equal(t, testenv.UpTo(len(in)), got)
		assert.Len(t, l.All(), int(made.Load()))
	})
}

func TestEveryWorkerAndSpareHasALocalValueOfItsOwn(t *testing.T) {
	const n = 100 // more than a Local has lists
	l := forkjoin.NewLocal(func() int { return 40 })
	var arrived sync.WaitGroup
	arrived.Add(n)
	require.NoError(t, newPool(t, forkjoin.Config{Workers: 2}).Do(bg, func(root *task) error {
		for range n {
			root.Go(func(task *task) error {
				*l.Get(task)++
				arrived.Done()
				forkjoin.Blocking(arrived.Wait)
				*l.Get(task)++
				return nil
			})
		}
		return nil
	}))
	require.Len(t, l.All(), n)
	for _, v := range l.All() {
		assert.Equal(t, 42, *v)
	}
}

func TestALocalKeepsItsValuesButNotTheirPool(t *testing.T) {
	l := forkjoin.NewLocal[[]int](nil)
	p, err := forkjoin.New(forkjoin.Config{Workers: 1})
	require.NoError(t, err)
	require.NoError(t, gatherLocally(p, l, []int{7}))
	require.NoError(t, p.Close())
	pool := weak.Make(p)
	testenv.Eventually(t, "the pool is collected", func() bool { runtime.GC(); return pool.Value() == nil })
	assert.Equal(t, []*[]int{{7}}, l.All())
}

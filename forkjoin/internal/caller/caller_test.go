package caller_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/magpie/magpie/forkjoin/internal/caller"
	"github.com/magpie/magpie/internal/osthread"
	"github.com/stretchr/testify/assert"
)

// sameShard is a multiple of the number of shards.
const sameShard = 1 << 16

// find is Find, on a locked thread.
func find(r *caller.Registry[int]) *int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	record, _ := r.Find()
	return record
}

func findElsewhere(r *caller.Registry[int]) (record *int) {
	var wg sync.WaitGroup
	wg.Go(func() { caller.Findable(func() { record = find(r) }) })
	wg.Wait()
	return record
}

func TestRecordsThatShareAShardStayApart(t *testing.T) {
	var r caller.Registry[int]
	var wg sync.WaitGroup
	for _, id := range []caller.ID{sameShard, 2 * sameShard, 3 * sameShard, -sameShard} {
		wg.Go(func() {
			for i := 0; i < 1000 && !t.Failed(); i++ {
				r.Add(id, &i)
				runtime.Gosched()
				assert.Same(t, &i, r.Lookup(id))
				r.Remove(id)
				assert.Nil(t, r.Lookup(id))
			}
		})
	}
	wg.Wait()
}

func TestARecordOutlastsTheFirstOfItsShard(t *testing.T) {
	var r caller.Registry[int]
	first, second, third := new(int), new(int), new(int)
	r.Add(sameShard, first)
	r.Add(2*sameShard, second)
	r.Remove(sameShard)
	assert.Same(t, second, r.Lookup(2*sameShard))
	r.Add(3*sameShard, third)
	r.Remove(2 * sameShard)
	assert.Same(t, third, r.Lookup(3*sameShard))
	assert.Nil(t, r.Lookup(sameShard))
	assert.Nil(t, r.Lookup(2*sameShard))
}

func TestALockedGoroutineIsFoundByItsThread(t *testing.T) {
	if !osthread.HasID {
		t.Skip("threads have no ids here")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var r caller.Registry[int]
	id, mine := caller.Self(true), new(int)
	assert.Positive(t, id)
	r.Add(id, mine)
	record, found := r.Find()
	assert.Same(t, mine, record)
	assert.Equal(t, id, found)
	assert.Nil(t, findElsewhere(&r))
	r.Remove(id)
	assert.Nil(t, find(&r))
}

func TestAnotherIsFoundOnlyWhileBusyAndFindable(t *testing.T) {
	var r caller.Registry[int]
	id, mine := caller.Self(false), new(int)
	assert.Negative(t, id)
	r.Add(id, mine)
	caller.Findable(func() { assert.Nil(t, find(&r), "not busy") })

	r.SetBusy(true)
	assert.True(t, r.Slow())
	assert.Nil(t, find(&r), "not inside Findable")
	assert.Nil(t, findElsewhere(&r))
	var descend func(depth int)
	descend = func(depth int) {
		assert.Same(t, mine, find(&r), "%d calls down", depth)
		if depth < 100 {
			descend(depth + 1)
		}
	}
	caller.Findable(func() { descend(0) })
	r.SetBusy(false)
	assert.False(t, r.Slow())
}

package goroutine

import (
	"context"
	"iter"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
)

// This file imports only the standard library, since it is built for every
// architecture.

func deep(n int) ID {
	var frame [256]byte
	if n == 0 {
		return Self()
	}
	return deep(n-1) + ID(frame[n%len(frame)])
}

func TestAnIDLastsWhileItsGoroutineMovesAndGrows(t *testing.T) {
	id := Self()
	runtime.Gosched()
	runtime.GC()
	if later := deep(1000); id == 0 || later != id {
		t.Errorf("the ID was %#x, and then %#x", id, later)
	}
}

func TestAPulledIteratorHasAnIDOfItsOwn(t *testing.T) {
	next, stop := iter.Pull(func(yield func(ID) bool) { yield(Self()) })
	defer stop()
	if id, _ := next(); id == 0 || id == Self() {
		t.Errorf("the iterator has %#x, and its caller %#x", id, Self())
	}
}

func TestEachLiveGoroutineFindsOnlyItsOwnRecord(t *testing.T) {
	var r Registry[int]
	n := 4 * len(r.shards) // so that shards are crowded
	var added, done sync.WaitGroup
	added.Add(n)
	for i := range n {
		done.Go(func() {
			if r.Find(Self()) != nil {
				t.Errorf("goroutine %d has a record before Add", i)
			}
			r.Add(Self(), &i)
			added.Done()
			added.Wait()
			if r.Find(Self()) != &i {
				t.Errorf("goroutine %d does not find its record", i)
			}
			if r.Remove(Self()); r.Find(Self()) != nil {
				t.Errorf("goroutine %d has a record after Remove", i)
			}
		})
	}
	done.Wait()
}

func TestLabelsAreThoseOfPackagePprof(t *testing.T) {
	other := pprof.WithLabels(context.Background(), pprof.Labels("who", "other"))
	pprof.Do(context.Background(), pprof.Labels("who", "me"), func(ctx context.Context) {
		own := CurrentLabels()
		switch {
		case own == Labels{}, own != LabelsOf(ctx):
			t.Error("the goroutine does not have the labels of its context")
		case LabelsOf(other) == own, LabelsOf(context.Background()) != Labels{}:
			t.Error("another context has the goroutine's labels")
		case CurrentLabels() != own:
			t.Error("LabelsOf has changed the goroutine's labels")
		}
		if LabelsOf(other).Apply(); CurrentLabels() != LabelsOf(other) {
			t.Error("Apply has not changed the goroutine's labels")
		}
	})
}

// Package caller finds the record that the calling goroutine has registered.
//
// Calls that get no *Task find theirs this way. A context would not do, since any
// goroutine may hold one. A goroutine that is locked to its thread is known by
// the thread's id, which is cheap to read. Any other is known by its own, which
// takes microseconds, so that is read only if it could be found.
package caller

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/osthread"
	"golang.org/x/sys/cpu"
)

// An ID is a thread's id if positive, and else a goroutine's, negated.
type ID int64

// Self returns the caller's ID. locked says that it is locked to its thread.
func Self(locked bool) ID {
	if locked && osthread.HasID {
		return ID(osthread.ID())
	}
	return ID(-osthread.GoroutineID())
}

// A Registry holds a *T for each of some goroutines. Each adds, finds and
// removes only its own. The zero Registry is empty.
type Registry[T any] struct {
	shards [256]shard[T]
	busy   atomic.Int64 // see SetBusy
}

// A shard holds one record without a lock, so that a goroutine that comes and
// goes seldom takes one, and the rest in a map.
type shard[T any] struct {
	id    atomic.Int64 // of first, or 0; whoever sets it owns first
	first *T

	crowded atomic.Bool // rest is not empty; written under mu
	mu      sync.Mutex
	rest    map[ID]*T
	_       cpu.CacheLinePad
}

func (r *Registry[T]) shard(id ID) *shard[T] { return &r.shards[uint64(id)%uint64(len(r.shards))] }

// Add registers the caller, which has the given ID.
func (r *Registry[T]) Add(id ID, record *T) {
	s := r.shard(id)
	if s.id.CompareAndSwap(0, int64(id)) {
		s.first = record
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rest == nil {
		s.rest = make(map[ID]*T)
		s.crowded.Store(true)
	}
	s.rest[id] = record
}

// Remove undoes Add.
func (r *Registry[T]) Remove(id ID) {
	s := r.shard(id)
	if s.id.Load() == int64(id) {
		s.first = nil
		s.id.Store(0)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.rest, id); len(s.rest) == 0 {
		s.rest = nil
		s.crowded.Store(false)
	}
}

// Lookup returns the record of the caller, which has the given ID, or nil.
func (r *Registry[T]) Lookup(id ID) *T {
	s := r.shard(id)
	if s.id.Load() == int64(id) {
		return s.first
	}
	if !s.crowded.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rest[id]
}

// SetBusy counts the caller, which is known by its goroutine's id, as likely to
// be inside [Findable] from now on, or undoes that.
func (r *Registry[T]) SetBusy(busy bool) {
	if busy {
		r.busy.Add(1)
	} else {
		r.busy.Add(-1)
	}
}

// Slow reports whether Find may have to look at the caller's stack.
func (r *Registry[T]) Slow() bool { return r.busy.Load() > 0 }

// Find returns the caller's record or nil, and its thread's id if there are such
// ids. The caller must be locked to that thread, or the id could be another
// goroutine's by the time it is looked up. A goroutine that is known by its own
// id is found only while it is busy and inside [Findable].
func (r *Registry[T]) Find() (record *T, id ID) {
	if osthread.HasID {
		id = Self(true)
		record = r.Lookup(id)
	}
	if record == nil && r.Slow() && mayBeFindable() {
		record = r.Lookup(Self(false))
	}
	return record, id
}

// Findable calls fn, and leaves a mark on the stack meanwhile. To look for that
// costs a small fraction of reading the goroutine's id.
//
//go:noinline
func Findable(fn func()) { fn() }

// mark is the address in Findable that fn returns to.
var mark = func() uintptr {
	var pcs [1]uintptr
	Findable(func() { runtime.Callers(2, pcs[:]) })
	return pcs[0]
}()

func mayBeFindable() bool {
	var pcs [48]uintptr
	n := runtime.Callers(3, pcs[:])
	return n == len(pcs) || slices.Contains(pcs[:n], mark)
}

package goroutine

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A Registry holds a *T for each of some goroutines. Each adds, finds and
// removes only its own. The zero Registry is empty.
type Registry[T any] struct {
	shards [256]shard[T]
}

// A shard holds one record without a lock, so that a goroutine that comes and
// goes seldom takes one, and the rest in a map.
type shard[T any] struct {
	id    atomic.Uintptr // of first, or 0; whoever sets it owns first
	first *T

	crowded atomic.Bool // rest is not empty; written under mu
	mu      sync.Mutex
	rest    map[ID]*T
	_       cpu.CacheLinePad
}

func (r *Registry[T]) shard(id ID) *shard[T] { return &r.shards[id.Hash()%uint(len(r.shards))] }

// Add registers the caller, which has the given ID.
func (r *Registry[T]) Add(id ID, record *T) {
	s := r.shard(id)
	if s.id.CompareAndSwap(0, uintptr(id)) {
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
	if s.id.Load() == uintptr(id) {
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

// Find returns the record of the caller, which has the given ID, or nil.
func (r *Registry[T]) Find(id ID) *T {
	s := r.shard(id)
	if s.id.Load() == uintptr(id) {
		return s.first
	}
	if !s.crowded.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rest[id]
}

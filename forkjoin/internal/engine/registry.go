package engine

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// threads finds a thread by id. A goroutine looks up only its own.
var threads [256]shard

// A shard holds one thread without a lock, so that a caller of Run seldom takes
// one, and the rest in a map.
type shard struct {
	id    atomic.Int64 // of first, or 0; whoever sets it owns first
	first *thread

	crowded atomic.Bool // rest is not empty; written under mu
	mu      sync.Mutex
	rest    map[int64]*thread
	_       cpu.CacheLinePad
}

func shardOf(id int64) *shard { return &threads[uint64(id)%uint64(len(threads))] }

// lookup returns the thread with the caller's id, or nil.
func lookup(id int64) *thread {
	s := shardOf(id)
	if s.id.Load() == id {
		return s.first
	}
	if !s.crowded.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rest[id]
}

func (s *shard) add(th *thread) {
	if s.id.CompareAndSwap(0, th.id) {
		s.first = th
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rest == nil {
		s.rest = make(map[int64]*thread)
		s.crowded.Store(true)
	}
	s.rest[th.id] = th
}

func (s *shard) remove(th *thread) {
	if s.id.Load() == th.id {
		s.first = nil
		s.id.Store(0)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.rest, th.id); len(s.rest) == 0 {
		s.rest = nil
		s.crowded.Store(false)
	}
}

package forkjoin

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

// A memoTable holds the calls of a Memo that are running or are kept. It chains them
// through their own fields, so a key costs one allocation, where a sync.Map would add two
// or three. The zero memoTable is empty.
type memoTable[K comparable, V any] [1 << shardBits]memoShard[K, V]

// shardBits trades the size of an empty Memo against waits for a shard's lock.
const shardBits = 5

// A memoShard is written under mu, and read without it.
type memoShard[K comparable, V any] struct {
	mu      sync.Mutex
	count   int
	buckets atomic.Pointer[memoBuckets[K, V]]
}

// memoBuckets are the heads of chains. Their number is a power of two.
type memoBuckets[K comparable, V any] []atomic.Pointer[memoCall[K, V]]

var memoSeed = maphash.MakeSeed()

func hashKey[K comparable](key K) uint32 { return uint32(maphash.Comparable(memoSeed, key)) }

func (tb *memoTable[K, V]) shard(hash uint32) *memoShard[K, V] { return &tb[hash>>(32-shardBits)] }

func (b memoBuckets[K, V]) head(hash uint32) *atomic.Pointer[memoCall[K, V]] {
	return &b[hash&uint32(len(b)-1)]
}

func (b memoBuckets[K, V]) push(c *memoCall[K, V]) {
	head := b.head(c.hash)
	c.next.Store(head.Load())
	head.Store(c)
}

// find returns the call for key, or nil. It may miss one while its shard is being changed.
// That only costs the caller a call of its own, which add then refuses.
func (tb *memoTable[K, V]) find(hash uint32, key K) (c *memoCall[K, V]) {
	if b := tb.shard(hash).buckets.Load(); b != nil {
		for c = b.head(hash).Load(); c != nil && (c.hash != hash || c.key != key); {
			c = c.next.Load()
		}
	}
	return c
}

// add lists c unless its key has a call, and reports whether it did.
func (tb *memoTable[K, V]) add(c *memoCall[K, V]) bool {
	s := tb.shard(c.hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	if tb.find(c.hash, c.key) != nil {
		return false
	}
	if b := s.buckets.Load(); b == nil || s.count == len(*b) {
		s.grow()
	}
	s.buckets.Load().push(c)
	s.count++
	return true
}

// grow moves the calls to more buckets. A call that has moved leads only to others that
// have, so a reader that strays into a new chain still comes to its end.
func (s *memoShard[K, V]) grow() {
	grown := make(memoBuckets[K, V], max(4*s.count, 2))
	if old := s.buckets.Load(); old != nil {
		for i := range *old {
			for c := (*old)[i].Load(); c != nil; {
				next := c.next.Load()
				grown.push(c)
				c = next
			}
		}
	}
	s.buckets.Store(&grown)
}

// remove undoes add.
func (tb *memoTable[K, V]) remove(c *memoCall[K, V]) {
	s := tb.shard(c.hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	link := s.buckets.Load().head(c.hash)
	for link.Load() != c {
		link = &link.Load().next
	}
	link.Store(c.next.Load())
	s.count--
}

package forkjoin

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A Memo computes a function once for each key, however many tasks ask. The function
// may ask for other keys. It runs as a task of a run that asked, and runs on any pools
// may share a Memo.
//
// A value or an error is kept as long as the Memo is. An error goes to those who ask,
// and does not itself fail a run. Nothing is kept from a call that panicked, or whose
// run was cancelled or failed before the call and its forks had finished. Those who
// were waiting for it in other runs compute the key afresh.
type Memo[K comparable, V any] struct {
	fn    func(*Task, K) (V, error)
	calls memoTable[K, V]
}

// NewMemo returns a Memo of fn. Keys are compared as in a map. If fn is nil, every key
// gives an error that says so.
func NewMemo[K comparable, V any](fn func(t *Task, key K) (V, error)) *Memo[K, V] {
	return &Memo[K, V]{fn: fn}
}

// Get returns the result for key. If nobody has started on that, Get calls the function.
// Otherwise it waits as [Future.Join] does, so it returns early with t.Err() if t's run
// is cancelled. A wait that would close a cycle returns a [*DeadlockError], whose members
// are named by their keys, as fmt.Sprint shows them.
//
// A waiter may run the key's forks and branches, even those of another run. A panic in one
// fails only its own run, but runtime.Goexit ends the goroutine, and so fails t's too.
//
// A Get of a key that is kept takes no lock and allocates nothing.
func (m *Memo[K, V]) Get(t *Task, key K) (v V, err error) {
	if m == nil || m.fn == nil {
		return v, engine.ErrNilFunc
	}
	return m.await(t, key, memoRequest[K, V]{call: m.find(key)})
}

// GetAll is [Memo.Get] for several keys, in parallel. It waits for them all, even after
// an error, and returns their values and the first of their errors, in argument order.
func (m *Memo[K, V]) GetAll(t *Task, keys ...K) (values []V, first error) {
	if m == nil || m.fn == nil {
		return make([]V, len(keys)), engine.ErrNilFunc
	}
	var room [4]memoRequest[K, V]
	requests := slices.Grow(room[:0], len(keys))[:len(keys)]

	// Fork the missing keys but the first, last first, so that one worker takes them in order.
	missing := -1
	for i := len(keys) - 1; i >= 0; i-- {
		if requests[i].call = m.find(keys[i]); requests[i].call == nil {
			if missing >= 0 {
				requests[missing] = m.start(t, keys[missing], (*engine.Task).Fork)
			}
			missing = i
		}
	}
	if missing >= 0 {
		requests[missing] = m.start(t, keys[missing], (*engine.Task).Call)
	}
	// Run what nobody has taken before waiting for any one key.
	for _, r := range requests {
		if r.own && r.call.node.Waiting() {
			t.engine().Join(&r.call.node) // await meets any error again
		}
	}
	values = make([]V, len(keys))
	for i, r := range requests {
		var err error
		if values[i], err = m.await(t, keys[i], r); first == nil {
			first = err
		}
	}
	return values, first
}

func (m *Memo[K, V]) find(key K) *memoCall[K, V] { return m.calls.find(hashKey(key), key) }

// A memoRequest is the call, if any, from which a task expects a key's result.
type memoRequest[K comparable, V any] struct {
	call *memoCall[K, V]
	own  bool // the task started it
}

// start makes a call for key, as a child of t.
func (m *Memo[K, V]) start(t *Task, key K, how func(*engine.Task, *engine.Node, engine.Job, uintptr)) memoRequest[K, V] {
	c := &memoCall[K, V]{memo: m, key: key, hash: hashKey(key)}
	how(t.engine(), &c.node, c, engine.Entry(m.fn))
	return memoRequest[K, V]{c, true}
}

// await returns the result for key, from r's call or else from another.
func (m *Memo[K, V]) await(t *Task, key K, r memoRequest[K, V]) (v V, err error) {
	for {
		if r.call == nil {
			r = m.start(t, key, (*engine.Task).Call)
		}
		c := r.call
		if err := t.engine().Join(&c.node); err != nil {
			return v, err
		}
		if c.kept {
			return c.value, c.err
		}
		if err := t.Err(); err != nil {
			if r.own {
				err = cmp.Or(c.err, err)
			}
			return v, err
		}
		r = memoRequest[K, V]{call: m.find(key)}
	}
}

// A memoCall is a task that computes a key, unless it finds that another has started to.
//
// It enters the table only as it starts. So no task ever waits for an unstarted fork of
// another, which might be of another run or pool, or be skipped: it makes its own.
type memoCall[K comparable, V any] struct {
	node engine.Node
	memo *Memo[K, V]
	next atomic.Pointer[memoCall[K, V]] // see memoTable
	key  K
	hash uint32

	// Written by the task, and read once node has settled.
	listed bool // it entered the table
	kept   bool
	value  V
	err    error
}

func (c *memoCall[K, V]) Call(task *engine.Task) error {
	if c.listed = c.memo.calls.add(c); !c.listed {
		return nil
	}
	t := (*Task)(task)
	c.value, c.err = c.memo.fn(t, c.key)
	c.kept = t.Wait() == nil // the value may count on forks that a failed run skips
	if !c.kept {
		t.Fail(c.err) // the run has failed already, and nobody else is sure to return this
	}
	return nil
}

// Release comes before the node settles, so a waiter that looks again does not find c.
func (c *memoCall[K, V]) Release() {
	if c.listed && !c.kept {
		c.memo.calls.remove(c)
	}
}

func (c *memoCall[K, V]) Key() any   { return c.key }
func (c *memoCall[K, V]) Moot() bool { return c.memo.calls.find(c.hash, c.key) != nil }

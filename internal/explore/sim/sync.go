package sim

// A cell is an atomic variable.
type cell[T comparable] struct {
	object
	v, initial T
	used       int // the serial of the last run to use it
}

// begin starts an operation. Each run finds a global as the first one did.
func (c *cell[T]) begin() {
	await(nil)
	if r := current; r != nil && c.used != r.serial {
		if c.used == 0 {
			c.initial = c.v
		}
		c.v, c.used = c.initial, r.serial
	}
}

func (c *cell[T]) Load() T {
	c.begin()
	c.read()
	return c.v
}

func (c *cell[T]) update(f func(T) T) (old T) {
	c.begin()
	old, c.v = c.v, f(c.v)
	c.write()
	return old
}

func (c *cell[T]) Store(v T)  { c.Swap(v) }
func (c *cell[T]) Swap(v T) T { return c.update(func(T) T { return v }) }

func (c *cell[T]) CompareAndSwap(old, v T) bool {
	if c.Load() != old {
		return false
	}
	c.v = v
	c.write()
	return true
}

type integer[T int32 | int64 | uint32 | uint64 | uintptr] struct{ cell[T] }

func (c *integer[T]) Add(n T) T { return c.update(func(v T) T { return v + n }) + n }
func (c *integer[T]) And(n T) T { return c.update(func(v T) T { return v & n }) }
func (c *integer[T]) Or(n T) T  { return c.update(func(v T) T { return v | n }) }

// These stand in for the types of package sync/atomic.
type (
	Bool           = cell[bool]
	Int32          = integer[int32]
	Int64          = integer[int64]
	Uint32         = integer[uint32]
	Uint64         = integer[uint64]
	Uintptr        = integer[uintptr]
	Pointer[T any] struct{ cell[*T] }
)

// Mutex stands in for sync.Mutex.
type Mutex struct {
	object
	locked bool
}

func (m *Mutex) Lock() {
	await(func() bool { return !m.locked })
	m.locked = true
	m.mark()
}

func (m *Mutex) TryLock() bool {
	await(nil)
	if m.read(); m.locked {
		return false
	}
	m.locked = true
	m.mark()
	return true
}

func (m *Mutex) Unlock() {
	if !m.locked {
		panic("sim: Unlock of an unlocked Mutex")
	}
	m.locked = false
	m.write()
}

// Once stands in for sync.Once.
type Once struct {
	mu   Mutex
	done bool
}

func (o *Once) Do(fn func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.done {
		o.done = true
		fn()
	}
}

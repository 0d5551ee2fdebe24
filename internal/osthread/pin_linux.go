package osthread

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Tests replace these with a kernel that has more CPUs.
var (
	getAffinity = func(tid int, s cpuSet) error { return s.call(unix.SYS_SCHED_GETAFFINITY, tid) }
	setAffinity = func(tid int, s cpuSet) error { return s.call(unix.SYS_SCHED_SETAFFINITY, tid) }
)

// affinity returns the CPUs that a thread may use. The kernel refuses a set
// smaller than its own and does not tell that size, so the set grows until it fits.
func affinity(tid int) (cpuSet, error) {
	const usual, most = 1 << 10, 1 << 20
	for size := usual; ; size *= 2 {
		set := newCPUSet(size)
		if err := getAffinity(tid, set); err != unix.EINVAL || size == most {
			return set, err
		}
	}
}

// CPUs returns the CPUs that the process may use.
func CPUs() ([]int, error) {
	set, err := affinity(unix.Getpid())
	if err != nil {
		return nil, err
	}
	return set.list(), nil
}

// Pin binds the calling thread, which must be locked, to one of cpus until undo
// is called. It takes the CPU with the fewest threads of the same owner, which
// must be comparable, and among those the CPU with the fewest pinned threads.
func Pin(owner any, cpus []int) (undo func() error, err error) {
	old, err := affinity(0)
	if err != nil {
		return nil, err
	}
	cpu := pinned.take(owner, cpus)
	if err := setAffinity(0, newCPUSet(cpu+1, cpu)); err != nil {
		pinned.release(owner, cpu)
		return nil, err
	}
	return func() error {
		pinned.release(owner, cpu)
		return setAffinity(0, old)
	}, nil
}

// A census counts the pinned threads on each CPU.
type census struct {
	mu    sync.Mutex
	all   map[int]int
	owned map[share]int // holds no zero, and so no owner that has gone
}

type share struct {
	owner any
	cpu   int
}

var pinned = census{all: make(map[int]int), owned: make(map[share]int)}

func (c *census) take(owner any, cpus []int) (cpu int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cpu = slices.MinFunc(cpus, func(a, b int) int {
		return cmp.Or(c.owned[share{owner, a}]-c.owned[share{owner, b}], c.all[a]-c.all[b])
	})
	c.all[cpu]++
	c.owned[share{owner, cpu}]++
	return cpu
}

func (c *census) release(owner any, cpu int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all[cpu]--
	s := share{owner, cpu}
	if c.owned[s]--; c.owned[s] == 0 {
		delete(c.owned, s)
	}
}

package osthread

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// fakeKernel stands in for a machine with 4,096 CPUs and one thread, which may
// use the given ones. It returns that thread's set.
func fakeKernel(t *testing.T, allowed ...int) cpuSet {
	get, set := getAffinity, setAffinity
	t.Cleanup(func() { getAffinity, setAffinity = get, set })
	mask := newCPUSet(4096, allowed...)
	getAffinity = func(_ int, out cpuSet) error {
		if len(out) < len(mask) {
			return unix.EINVAL
		}
		copy(out, mask)
		return nil
	}
	setAffinity = func(_ int, in cpuSet) error {
		if len(in.list()) == 0 {
			return unix.EINVAL
		}
		clear(mask)
		copy(mask, in)
		return nil
	}
	return mask
}

func TestPinWorksPastAThousandCPUs(t *testing.T) {
	mask := fakeKernel(t, 1024, 4095)
	before := slices.Clone(mask)
	cpus, err := CPUs()
	require.NoError(t, err)
	require.Equal(t, []int{1024, 4095}, cpus)

	undo, err := Pin(t, cpus[1:])
	require.NoError(t, err)
	assert.Equal(t, []int{4095}, mask.list())
	require.NoError(t, undo())
	assert.Equal(t, before, mask)
}

func TestCPUsGivesUpOnAKernelThatRefusesEverySize(t *testing.T) {
	fakeKernel(t)
	getAffinity = func(int, cpuSet) error { return unix.EINVAL }
	_, err := CPUs()
	assert.ErrorIs(t, err, unix.EINVAL)
}

func TestAFailedPinTakesNoCPU(t *testing.T) {
	fakeKernel(t, 0)
	setAffinity = func(int, cpuSet) error { return unix.EPERM }
	_, err := Pin(t, []int{0})
	assert.ErrorIs(t, err, unix.EPERM)
	assert.Empty(t, pinned.owned)
}

func TestAnOwnersThreadsSpreadBeforeTheyAvoidOthers(t *testing.T) {
	c := census{all: make(map[int]int), owned: make(map[share]int)}
	cpus := []int{3, 5, 8}
	c.take("a", cpus[:1])
	c.take("a", cpus[:1])
	c.take("b", cpus[1:2])
	var taken []int
	for range 4 {
		taken = append(taken, c.take("c", cpus))
	}
	assert.Equal(t, []int{8, 5, 3, 8}, taken)

	c.release("a", 3)
	c.release("a", 3)
	assert.Equal(t, 3, c.take("d", cpus), "a CPU that was given back")
	assert.NotContains(t, c.owned, share{"a", 3})
}

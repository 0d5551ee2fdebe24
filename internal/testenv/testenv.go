// Package testenv holds the helpers that the tests of several packages share.
// It imports nothing of the runtime above osthread, so any of them may use it.
package testenv

import (
	"io"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for what should happen at once. It is
// spent only when the test is about to fail.
const Patience = time.Minute

// Eventually polls until cond holds, for a state that sends no signal.
func Eventually(t *testing.T, what string, cond func() bool) {
	t.Helper()
	for start := time.Now(); !cond(); time.Sleep(200 * time.Microsecond) {
		require.Less(t, time.Since(start), Patience, "still waiting until %s", what)
	}
}

// Start makes a pool or an executor that is closed when the test ends.
func Start[Config any, T io.Closer](t *testing.T, create func(Config) (T, error), cfg Config) T {
	t.Helper()
	v, err := create(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, v.Close()) })
	return v
}

// EachProcs runs a racy test with GOMAXPROCS 1, 2 and 8.
func EachProcs(t *testing.T, test func(*testing.T)) {
	for _, n := range []int{1, 2, 8} {
		t.Run("procs="+strconv.Itoa(n), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
			test(t)
		})
	}
}

// Full tells a test to take the seconds that its largest case needs. The step
// "long" of .ci/full sets it. It is a function because go test's cache notices only
// the variables that are read during a test.
func Full() bool { return os.Getenv("MAGPIE_TEST_FULL") != "" }

// Scaled returns n, or a tenth of it under -short or the race detector.
func Scaled(n int) int {
	if testing.Short() || Race {
		return max(n/10, 1)
	}
	return n
}

// LiveHeap collects garbage and returns the number of bytes left.
func LiveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// UpTo returns 0, 1, ..., n-1.
func UpTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// ErrOf returns the error of a call with two results.
func ErrOf[T any](_ T, err error) error { return err }

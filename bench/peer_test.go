package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openPeer takes one sample of c, and skips the test if its peer is missing.
func openPeer(t *testing.T, c contender) error {
	e := new(env)
	_, err := entry{c, entryID{Workers: 2}}.open(e)
	if errors.Is(err, errMissing) {
		t.Skip(err)
	}
	require.NoError(t, e.close())
	return err
}

func TestRayonSortsTheSameInputAsGo(t *testing.T) {
	assert.Equal(t, []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4}, splitmix64(2))
	assert.NoError(t, openPeer(t, rayonSort(10_000)))
}

func TestAPeersResultIsChecked(t *testing.T) {
	for _, p := range peers {
		t.Run(p.dir, func(t *testing.T) {
			err := openPeer(t, p.contender("fib", 10, func() uint64 { return 56 }))
			assert.EqualError(t, err, "wrong result: got 55, want 56")
		})
	}
}

func TestAMissingPeerIsLeftOutWithAdvice(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	p := &peer{name: "Absent", get: "install it", compiler: []string{"absent-compiler"}}
	_, err := p.built()
	assert.ErrorContains(t, err, "Absent is left out. To get it, install it.")

	w := workload{contenders: []contender{p.contender("fib", 1, nil)}}
	res, err := runner{rounds: 1, workers: []int{1}}.measure(suite{}, w)
	require.NoError(t, err)
	assert.Empty(t, res.cells)
}

package peers

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

// openPeer takes one sample of c, and skips the test if its peer is missing.
func openPeer(t *testing.T, c harness.Contender) error {
	e := &harness.Env{Workers: 2}
	take, err := c.Start(e)
	if errors.Is(err, harness.ErrMissing) {
		t.Skip(err)
	}
	require.NoError(t, err)
	_, err = take()
	require.NoError(t, e.Close())
	return err
}

func TestPeersSortTheSameInputAsGo(t *testing.T) {
	assert.Equal(t, []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4}, jobs.Random(2))
	for _, c := range Sorts(10_000) {
		t.Run(c.Name, func(t *testing.T) { assert.NoError(t, openPeer(t, c)) })
	}
}

func TestAPeersResultIsChecked(t *testing.T) {
	for _, p := range ForkJoin {
		t.Run(p.Name, func(t *testing.T) {
			err := openPeer(t, p.Contender("fib", 10, func() uint64 { return 56 }))
			assert.EqualError(t, err, "wrong result: got 55, want 56")
		})
	}
}

func TestAMissingPeerIsLeftOutWithAdvice(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	p := &Peer{Name: "Absent", get: "install it", compiler: []string{"absent-compiler"}}
	_, err := p.Contender("fib", 1, nil).Start(new(harness.Env))
	assert.ErrorIs(t, err, harness.ErrMissing)
	assert.ErrorContains(t, err, "Absent is left out. To get it, install it.")
}

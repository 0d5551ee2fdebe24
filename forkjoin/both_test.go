package forkjoin_test

import (
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBothAllocatesOnlyItsSecondClosure(t *testing.T) {
	pool := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
	require.NoError(t, pool.Do(t.Context(), func(w *forkjoin.Task) error {
		total := 0
		assert.EqualValues(t, 1, testing.AllocsPerRun(100, func() {
			n := total
			a, b := forkjoin.Both(w, func(*forkjoin.Task) int { return n + 1 }, func(*forkjoin.Task) int { return n + 2 })
			total += b - a
		}))
		assert.Equal(t, 101, total)
		return nil
	}))
}

package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParallelMergeSortsInAnyOrder(t *testing.T) {
	input := rand.New(rand.NewPCG(1, 2)).Perm(2*cutoff + 1)
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		sorted, err := forkjoin.Run(ctx, nil, func(t *forkjoin.Task) ([]int, error) {
			s := sorting{slices.Clone(input), slices.Clone(input), parallelMerge}
			mergeSort(t, s)
			return s.dst, nil
		})
		require.NoError(t, err)
		assert.True(t, slices.IsSorted(sorted))
	})
}

package main

import (
	"context"
	"strings"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCountsAreTheSameInAnyOrder(t *testing.T) {
	source := func(yield func(chunk, error) bool) {
		for _, text := range []string{"one for sorrow", "two for joy", "for two"} {
			for c, err := range chunks(strings.NewReader(text), nil) {
				if !yield(c, err) {
					return
				}
			}
		}
	}
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		got, err := count(ctx, source)
		require.NoError(t, err)
		assert.Equal(t, tally{"one": 1, "for": 3, "sorrow": 1, "two": 2, "joy": 1}, got)
		ranked, err := rank(ctx, got)
		require.NoError(t, err)
		assert.Len(t, ranked, len(got))
	})
}

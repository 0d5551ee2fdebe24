package main

import (
	"context"
	"go/types"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuildIsRightInAnyOrder(t *testing.T) {
	diamond(t, "type T int")
	g, err := load(t.Context(), "./top")
	require.NoError(t, err)
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		built, err := buildAll(ctx, nil, g)
		require.NoError(t, err)
		assert.Equal(t, types.Typ[types.Bool], built["m/top"].Scope().Lookup("Same").Type())
	})
}

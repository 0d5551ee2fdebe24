package main

import (
	"bytes"
	"context"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutputIsTheSameInAnyOrder(t *testing.T) {
	input := make([]byte, blockSize+1)
	var want bytes.Buffer
	require.NoError(t, run(t.Context(), &want, bytes.NewReader(input), nil, 1))
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		var got bytes.Buffer
		require.NoError(t, run(ctx, &got, bytes.NewReader(input), nil, 1))
		assert.Equal(t, want.Bytes(), got.Bytes())
	})
}

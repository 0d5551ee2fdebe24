package main

import (
	"context"
	"strings"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDigestIsTheSameInAnyOrder(t *testing.T) {
	dir := tree(t, map[string]string{"big": strings.Repeat("x", chunkSize+1), "a/b": "b", "a/c": "c", "empty/": ""})
	want := scanned(t, dir, 1).digest
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		got, err := new(scan).run(ctx, nil, dir)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}

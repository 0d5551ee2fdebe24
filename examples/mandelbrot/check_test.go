package main

import (
	"context"
	"image"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTilesDoNotOverlapOrLeaveGaps(t *testing.T) {
	p := picture{width: 3*tileSide + 1, height: tileSide + 1, iterations: 5}
	forkjointest.Check(t, func(t *testing.T, ctx context.Context) {
		img, err := p.draw(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, image.Rect(0, 0, p.width, p.height), img.Bounds())
		assert.True(t, img.Opaque())
	})
}

package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func render(t *testing.T, p picture, workers int) image.Image {
	path := filepath.Join(t.TempDir(), "out.png")
	require.NoError(t, run(t.Context(), io.Discard, path, p, workers))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	img, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return img
}

func TestAnyNumberOfWorkersDrawsTheSerialPicture(t *testing.T) {
	p := picture{width: 131, height: 77, iterations: 100}
	want := image.NewRGBA(image.Rect(0, 0, p.width, p.height))
	p.drawTile(want, want.Bounds(), 0)
	black := color.RGBA{A: 255}
	assert.Equal(t, black, want.At(p.width/2, p.height/2), "-0.7 is in the set")
	assert.NotEqual(t, black, want.At(0, 0))
	for _, workers := range []int{1, 2, 8} {
		assert.Equal(t, want, render(t, p, workers))
	}
}

func TestTintTellsWorkersApartEvenInsideTheSet(t *testing.T) {
	p := picture{width: 64, height: 48, iterations: 50, tint: true}
	seen := map[color.Color]bool{}
	for worker := range 8 {
		seen[shade(float64(worker)*math.Phi, 0.3)] = true
	}
	assert.Len(t, seen, 8)
	assert.Contains(t, seen, render(t, p, 2).At(p.width/2, p.height/2))
}

func TestBadOptionsAreNamedAndWriteNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.png")
	for want, p := range map[string]picture{
		"-width and -height are 0 and 1":     {height: 1, iterations: 1},
		"-width and -height are 1 and 99999": {width: 1, height: 99999, iterations: 1},
		"-iterations is 0":                   {width: 1, height: 1},
		"-workers is 0":                      {width: 1, height: 1, iterations: 1},
	} {
		assert.ErrorContains(t, run(t.Context(), io.Discard, path, p, 0), want)
	}
	assert.NoFileExists(t, path)
}

package kdtree

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheTreeFindsWhatAScanFinds(t *testing.T) {
	in := NewInput(2000, 100)
	got, err := Serial(in)
	require.NoError(t, err)
	for i, q := range in.Queries {
		want := math.Inf(1)
		for _, p := range in.Points {
			want = min(want, distance(&q, &p))
		}
		require.InEpsilon(t, want, got[i], 1e-12)
	}
}

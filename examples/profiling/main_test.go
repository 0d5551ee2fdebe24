package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBothMergesSort(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, merge := range []merger{serialMerge, parallelMerge} {
		for _, n := range []int{0, cutoff, cutoff + 1, 5*cutoff + 3} {
			for _, values := range []int{1, 3, 1 << 30} {
				input := make([]int, n)
				for i := range input {
					input[i] = r.IntN(values)
				}
				s := sorting{slices.Clone(input), slices.Clone(input), merge}
				require.NoError(t, forkjoin.Default().Do(t.Context(), func(t *forkjoin.Task) error {
					mergeSort(t, s)
					return nil
				}))
				slices.Sort(input)
				require.True(t, slices.Equal(input, s.dst), "%d numbers with %d values", n, values)
			}
		}
	}
}

func TestRunReportsAndWritesBothProfiles(t *testing.T) {
	var out strings.Builder
	dir := filepath.Join(t.TempDir(), "new")
	require.NoError(t, run(t.Context(), &out, 4*cutoff, dir))
	assert.Regexp(t, `(?s)serial merge\nwork .*forks 3,.*"merge".*parallel merge\nwork `, out.String())
	for name, parallel := range map[string]bool{"serial.pprof": false, "parallel.pprof": true} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		p, err := pprof.ParseData(data)
		require.NoError(t, err)
		assert.Equal(t, parallel, strings.Contains(p.String(), "parallelMerge"), name)
	}
}

func TestRunRefusesABadCount(t *testing.T) {
	for _, n := range []int{0, -1, maxCount + 1} {
		assert.ErrorContains(t, run(t.Context(), new(strings.Builder), n, ""), "must be from 1 to")
	}
}

package main

import (
	"go/types"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

// diamond enters a module in which top imports left and right, and both of
// those import base, whose one declaration is given.
func diamond(t *testing.T, base string) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"go.mod":     {Data: []byte("module m\n")},
		"base/a.go":  {Data: []byte("package base; " + base)},
		"left/a.go":  {Data: []byte(`package left; import "m/base"; var V base.T`)},
		"right/a.go": {Data: []byte(`package right; import "m/base"; var V base.T`)},
		"top/a.go":   {Data: []byte(`package top; import ("m/left"; "m/right"); var Same = left.V == right.V`)},
	}))
	t.Chdir(dir)
}

func TestEachPackageIsCheckedOnceAndSharedByItsImporters(t *testing.T) {
	diamond(t, "type T int")
	g, err := load(t.Context(), "./top")
	require.NoError(t, err)
	for _, workers := range []int{1, 2, 8} {
		pool, err := forkjoin.New(forkjoin.Config{Workers: workers})
		require.NoError(t, err)
		built, err := buildAll(t.Context(), pool, g)
		require.NoError(t, pool.Close())
		require.NoError(t, err)

		require.Len(t, built, 4)
		assert.Same(t, built["m/base"], built["m/left"].Imports()[0])
		assert.Same(t, built["m/base"], built["m/right"].Imports()[0])
		assert.Equal(t, types.Typ[types.Bool], built["m/top"].Scope().Lookup("Same").Type())
	}
}

func TestPartOfTheStandardLibraryChecks(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 2, "", "fmt"))
	assert.Regexp(t, `^checked \d\d+ packages`, out.String())
}

func TestAnEdgeThatClosesACycleIsReportedWithItsMembers(t *testing.T) {
	diamond(t, "type T int")
	for edge, want := range map[string][]string{
		"m/base:m/left": {"m/base", "m/left"},
		"m/top:m/top":   {"m/top"},
	} {
		for _, workers := range []int{1, 2, 8} {
			var deadlock *forkjoin.DeadlockError
			require.ErrorAs(t, run(t.Context(), io.Discard, workers, edge, "./top"), &deadlock)
			var names []string
			for _, task := range deadlock.Cycle {
				names = append(names, task.Name)
			}
			assert.ElementsMatch(t, want, names)
		}
	}
}

func TestAnEdgeThatClosesNoCycleIsHarmless(t *testing.T) {
	diamond(t, "type T int")
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 2, "m/left:m/right", "./top"))
	assert.Contains(t, out.String(), "checked 4 packages (4 files, 5 imports)")
}

func TestATypeErrorFailsTheBuild(t *testing.T) {
	diamond(t, "type T missing")
	assert.ErrorContains(t, run(t.Context(), io.Discard, 2, "", "./top"), "a.go:1:22: undefined: missing")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	diamond(t, "type T int")
	assert.ErrorContains(t, run(t.Context(), io.Discard, 2, "m/top", "./top"), "from:to")
	assert.ErrorContains(t, run(t.Context(), io.Discard, 2, "m/top:nope", "./top"), `no package "nope"`)
	assert.ErrorContains(t, run(t.Context(), io.Discard, 2, "", "./absent"), "absent")
}

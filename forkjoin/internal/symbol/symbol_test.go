package symbol

import (
	"bytes"
	"io"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type server struct{ n int }

//go:noinline
func (s *server) large() int { return s.n + 1 }

func (s *server) small() int { return s.n * 3 }

//go:noinline
func (s server) byValue() int { return s.n + 2 }

type outer struct{ *server }

type box[T any] struct{ v T }

//go:noinline
func (b *box[T]) get() T { return b.v }

//go:noinline
func identity[T any](v T) T { return v }

func double(n int) int { return n * n }

func beginsInlined(n int) int { return double(n) }

func of(fn any) Site { return Of(reflect.ValueOf(fn).Pointer()) }

// source returns the line of text that s points to.
func source(t *testing.T, s Site) string {
	require.NotEmpty(t, s.File, "%v has no file", s)
	text, err := os.ReadFile(path.Base(s.File))
	require.NoError(t, err)
	return strings.Split(string(text), "\n")[s.Line-1]
}

func TestFunctionsAreNamedAsTheUserWroteThem(t *testing.T) {
	s := new(server)
	for _, c := range []struct {
		fn         any
		name, text string
	}{
		{double, "double", "func double("},
		{beginsInlined, "beginsInlined", "func beginsInlined("},
		{identity[int], "identity[...]", "func identity["},
		{s.large, "(*server).large", ") large("},
		{s.small, "(*server).small", ") small("},
		{s.byValue, "server.byValue", ") byValue("},
		{(*server).byValue, "server.byValue", ") byValue("},
		{outer{s}.large, "(*server).large", ") large("},
		{new(box[string]).get, "(*box[...]).get", ") get("},
	} {
		site := of(c.fn)
		assert.Equal(t, "symbol."+c.name, path.Base(site.Name))
		assert.Contains(t, source(t, site), c.text)
		assert.False(t, site.Anonymous())
	}
	assert.True(t, of(func() {}).Anonymous())
}

func TestAMethodOfAnotherPackageHasItsFile(t *testing.T) {
	assert.Regexp(t, `^bytes\.\(\*Buffer\)\.ReadFrom \(.*buffer\.go:\d+\)$`, of(new(bytes.Buffer).ReadFrom).String())
}

func TestWhatHasNoSourceHasOnlyAName(t *testing.T) {
	assert.Equal(t, "io.Writer.Write", of(io.Discard.Write).String())
	assert.Empty(t, Of(0).String())
}

func libraryOuter() uintptr { return libraryInner() }
func libraryInner() uintptr { return Caller(reflect.TypeFor[Site]().PkgPath() + ".library") }

func TestCallerSkipsTheLibrary(t *testing.T) {
	site := Of(libraryOuter())
	assert.Equal(t, "symbol."+t.Name(), path.Base(site.Name))
	assert.Contains(t, source(t, site), "Of(libraryOuter())")
}

package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// text returns n bytes, no two blocks of which are alike.
func text(n int) []byte {
	var b []byte
	for i := 0; len(b) < n; i++ {
		b = fmt.Appendln(b, i, strings.Repeat("for sorrow ", 20))
	}
	return b[:n]
}

func TestAnyLengthReadsBack(t *testing.T) {
	for _, n := range []int{0, 1, blockSize - 1, blockSize, 3*blockSize + 1} {
		var out bytes.Buffer
		require.NoError(t, run(t.Context(), &out, iotest.HalfReader(bytes.NewReader(text(n))), nil, 1))
		r, err := gzip.NewReader(&out)
		require.NoError(t, err)
		got, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(text(n), got), "%d bytes", n)
	}
}

func TestGzipReadsACompressedFileBack(t *testing.T) {
	if _, err := exec.LookPath("gzip"); err != nil {
		t.Skip(err)
	}
	in, path := text(2*blockSize+100), filepath.Join(t.TempDir(), "rhyme")
	require.NoError(t, os.WriteFile(path, in, 0o666))
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), &out, nil, []string{path}, 6))
	assert.Less(t, out.Len(), len(in)/10)

	gunzip := exec.Command("gzip", "-d")
	gunzip.Stdin = &out
	got, err := gunzip.Output()
	require.NoError(t, err)
	assert.True(t, bytes.Equal(in, got))
}

func TestAWriteErrorEndsItThoughTheInputIsStillOpen(t *testing.T) {
	in, feed := io.Pipe()
	defer feed.Close()
	go feed.Write(text(blockSize))
	reader, out := io.Pipe()
	reader.Close()
	assert.ErrorIs(t, run(t.Context(), out, in, nil, 1), io.ErrClosedPipe)
}

func TestBadInputIsReported(t *testing.T) {
	ctx := t.Context()
	for _, failure := range []error{errors.New("bad disk"), io.ErrUnexpectedEOF} {
		in := io.MultiReader(bytes.NewReader(text(100)), iotest.ErrReader(failure))
		assert.ErrorIs(t, run(ctx, io.Discard, in, nil, 1), failure)
	}
	assert.ErrorIs(t, run(ctx, io.Discard, nil, []string{filepath.Join(t.TempDir(), "none")}, 1), fs.ErrNotExist)
	assert.ErrorContains(t, run(ctx, io.Discard, nil, []string{"a", "b"}, 1), "one file at most")
	assert.ErrorContains(t, run(ctx, io.Discard, nil, nil, 10), "-level is 10")
}

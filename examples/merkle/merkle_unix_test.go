//go:build unix

package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSymbolicLinksAreHashedButNotFollowed(t *testing.T) {
	seen := make(map[digest]bool)
	for _, target := range []string{".", "nowhere", tree(t, map[string]string{"outside": "text"})} {
		dir := t.TempDir()
		require.NoError(t, os.Symlink(target, filepath.Join(dir, "link")))
		p := scanned(t, dir, 2)
		assert.Zero(t, p.scan.files.Load())
		seen[p.digest] = true
	}
	assert.Len(t, seen, 3)
}

// Opening a pipe that has no writer would hang.
func TestAPipeIsNotOpened(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o666))
	assert.NotEqual(t, scanned(t, tree(t, map[string]string{"pipe": ""}), 2).digest, scanned(t, dir, 2).digest)
	assert.ErrorIs(t, run(t.Context(), io.Discard, io.Discard, pipe, 2), syscall.ENOTDIR)
}

func TestAForbiddenPathIsNamed(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read anything")
	}
	dir := tree(t, map[string]string{"a": "", "b/secret": ""})
	require.NoError(t, os.Chmod(filepath.Join(dir, "b/secret"), 0))
	err := run(t.Context(), io.Discard, io.Discard, dir, 2)
	assert.ErrorIs(t, err, os.ErrPermission)
	assert.ErrorContains(t, err, "b/secret")
}

func TestAPathTooLongToOpenIsNamed(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.MkdirAll("deep"+strings.Repeat("/"+strings.Repeat("x", 200), 25), 0o777))

	var out strings.Builder
	err = run(t.Context(), &out, io.Discard, dir, 2)
	assert.ErrorIs(t, err, syscall.ENAMETOOLONG)
	assert.ErrorContains(t, err, "/deep/xxx")
	assert.Empty(t, out.String())
}

// cancelOnWrite interrupts a pass at its first report of progress.
type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestCancellationStopsInTheMiddleOfAFile(t *testing.T) {
	const size = 64 << 30 // sparse
	dir := tree(t, map[string]string{"huge": ""})
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge"), size))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var p pass
	assert.ErrorIs(t, p.run(ctx, cancelOnWrite(cancel), "", dir, 2), context.Canceled)
	assert.Less(t, p.scan.bytes.Load(), int64(size))
}

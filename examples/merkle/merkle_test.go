package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tree makes a directory of files. A name that ends in a slash is a directory.
func tree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		parent, base := filepath.Split(name)
		require.NoError(t, os.MkdirAll(filepath.Join(dir, parent), 0o777))
		if base != "" {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		}
	}
	return dir
}

func scanned(t *testing.T, dir string, workers int) *pass {
	p := new(pass)
	require.NoError(t, p.run(t.Context(), io.Discard, "", dir, workers))
	return p
}

func TestDigestFollowsItsDefinition(t *testing.T) {
	sha := func(s string) string { d := sha256.Sum256([]byte(s)); return string(d[:]) }
	x, y := strings.Repeat("x", chunkSize), strings.Repeat("y", chunkSize)
	big := sha("p" + sha("c"+x) + sha("p"+sha("c"+y)+sha("cz")))
	want := sha("d" + sha("p"+sha("e"+big+"big")+sha("e"+sha("d")+"empty")))

	got := scanned(t, tree(t, map[string]string{"big": x + y + "z", "empty/": ""}), 2).digest
	assert.Equal(t, digest([]byte(want)), got)
}

func TestDigestIsTheSameForAnyNumberOfWorkers(t *testing.T) {
	files, bytes := make(map[string]string), 0
	random := rand.NewChaCha8([32]byte{})
	for i := range 120 {
		text := make([]byte, i*i)
		if i%20 == 0 {
			text = make([]byte, i/20*chunkSize+i%3)
		}
		random.Read(text)
		files[fmt.Sprintf("%d/%d/%d", i%3, i%7, i)] = string(text)
		bytes += len(text)
	}
	dir := tree(t, files)
	want := scanned(t, dir, 1).digest
	for _, workers := range []int{2, 3, 8} {
		p := scanned(t, dir, workers)
		assert.Equal(t, want, p.digest)
		assert.EqualValues(t, len(files), p.scan.files.Load())
		assert.EqualValues(t, bytes, p.scan.bytes.Load())
	}
}

func TestDifferentTreesHaveDifferentDigests(t *testing.T) {
	seen := make(map[digest]map[string]string)
	for _, files := range []map[string]string{
		{}, {"a": ""}, {"a/": ""}, {"b": ""}, {"a": "b"}, {"ab": ""}, {"a/b": ""}, {"a/": "", "b": ""},
		{"a": "1", "b": "2"}, {"a": "2", "b": "1"},
	} {
		d := scanned(t, tree(t, files), 2).digest
		assert.NotContains(t, seen, d, "%v", files)
		seen[d] = files
	}
}

func TestReportGivesDigestCountsTimesAndSteals(t *testing.T) {
	dir := tree(t, map[string]string{"a": "12345", "b/c": "67"})
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, io.Discard, dir, 2))
	assert.Regexp(t, fmt.Sprintf(`digest +%x\nfiles +2\nbytes +7\nserial .*\nparallel .* on 2, .*\nsteals +\d+\n$`,
		scanned(t, dir, 1).digest), out.String())
}

func TestBadArgumentsAreNamed(t *testing.T) {
	dir := tree(t, map[string]string{"plain": ""})
	for _, name := range []string{"missing", "plain"} {
		assert.ErrorContains(t, run(t.Context(), io.Discard, io.Discard, filepath.Join(dir, name), 2), name)
	}
	assert.ErrorContains(t, run(t.Context(), io.Discard, io.Discard, dir, 0), "-workers")
}

func TestACancelledRunPrintsNoDigest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	assert.ErrorIs(t, run(ctx, &out, io.Discard, t.TempDir(), 2), context.Canceled)
	assert.Empty(t, out.String())
}

func TestProgressIsShownAndThenErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			s   scan
			out strings.Builder
		)
		s.files.Store(3)
		s.bytes.Store(2_500_000)
		stop := showProgress(&out, "pass", &s)
		time.Sleep(150 * time.Millisecond)
		stop()
		assert.Equal(t, "\r\x1b[Kpass: 3 files, 2.5 MB\r\x1b[K", out.String())
	})
}

func TestProgressStaysOutOfFiles(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer f.Close()
	assert.Equal(t, io.Discard, terminal(f))
}

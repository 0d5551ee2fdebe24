package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func countOf(t *testing.T, r io.Reader) (tally, error) { return count(t.Context(), chunks(r, nil)) }

func TestFilesAreRankedTogether(t *testing.T) {
	var paths []string
	for i, text := range []string{"One for sorrow,\ntwo for", "", "joy; two"} {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o666))
	}
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, nil, paths, 3))
	assert.Equal(t, "        2  for\n        2  two\n        1  joy\n        7  words in all, 5 distinct\n", out.String())
}

func TestWordsSurviveHowTheFileWasSavedAndRead(t *testing.T) {
	const text = "\ufeffDon’t 'don't'\r\nCAFÉ\u00a0café—日本語。42\rend"
	want := tally{"don't": 2, "café": 2, "日本語": 1, "42": 1, "end": 1}
	for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		got, err := countOf(t, r)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestWordsThatLookAlikeAreOneWord(t *testing.T) {
	for text, want := range map[string]tally{
		"caf\u00e9 cafe\u0301 CAFE\u0301 cafe\u00ad\u0301":       {"caf\u00e9": 4},
		"\ud55c \u1112\u1161\u11ab \u0130l I\u0307l":             {"\ud55c": 2, "il": 2},
		"hy\u00adphen hy\u2060phen \u200ehyphen\u200f":           {"hyphen": 3},
		"I \u2764\ufe0f you\u2764\ufe0fyou #\ufe0f\u20e3 \u3164": {"i": 1, "you": 2},
		"two\u200bwords =\u0338 \u00ad":                          {"two": 1, "words": 1},
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := countOf(t, r)
			require.NoError(t, err)
			assert.Equal(t, want, got, "%+q", text)
		}
	}
}

func TestNoWordIsCutBetweenChunks(t *testing.T) {
	const n = 100_000
	got, err := countOf(t, strings.NewReader(strings.Repeat("élan—über ", n)))
	require.NoError(t, err)
	assert.Equal(t, tally{"élan": n, "über": n}, got)
}

func TestBadInputIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("a line\n", 50_000) + "caf\xe9\n": "standard input:50001: not UTF-8",
		"h\x00i\x00": "standard input:1: not UTF-8",
		"ok\n" + strings.Repeat("x", chunkSize+1): "standard input:2: no word ends within",
	} {
		_, err := countOf(t, strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
	dir := t.TempDir()
	assert.ErrorIs(t, run(t.Context(), io.Discard, nil, []string{filepath.Join(dir, "none")}, 1), fs.ErrNotExist)
	assert.ErrorContains(t, run(t.Context(), io.Discard, nil, []string{dir}, 1), dir)
	assert.ErrorContains(t, run(t.Context(), io.Discard, nil, nil, -1), "-top is -1")
}

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// chunkSize is part of the digest's definition. Hashing one chunk takes long
// enough to repay a steal, and the chunk still fits in a core's cache.
const chunkSize = 256 << 10

type digest [sha256.Size]byte

// Each hash starts with a tag, so that no two kinds of node share a digest.
const (
	tagChunk   = 'c' // some bytes of a file
	tagPair    = 'p' // two halves of a file, or of a directory's entries
	tagEntry   = 'e' // a name, and what it names
	tagDir     = 'd'
	tagLink    = 'l' // the text of a symbolic link
	tagSpecial = 's' // the type of a device, pipe or socket
)

func hash(tag byte, parts ...[]byte) (d digest) {
	h := sha256.New()
	h.Write([]byte{tag})
	for _, p := range parts {
		h.Write(p)
	}
	h.Sum(d[:0])
	return d
}

var buffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A scan is one pass over a tree. Its counts may be read while it runs.
//
// The tree of hashes depends only on the input, never on who ran which branch.
// A method that meets an error fails the run, and its result is then ignored.
type scan struct {
	files, bytes atomic.Int64 // of regular files
}

// run returns the digest of the directory at path.
func (s *scan) run(ctx context.Context, p *forkjoin.Pool, path string) (digest, error) {
	return forkjoin.Run(ctx, p, func(t *forkjoin.Task) (digest, error) {
		return s.dir(t, path), t.Err()
	})
}

func (s *scan) dir(t *forkjoin.Task, path string) digest {
	entries, err := os.ReadDir(path) // sorted by name
	if err != nil {
		t.Fail(err)
		return digest{}
	}
	if len(entries) == 0 {
		return hash(tagDir)
	}
	d := hashListing(t, listing{s, path, entries})
	return hash(tagDir, d[:])
}

// A listing is one or more entries of a directory.
type listing struct {
	scan    *scan
	dir     string
	entries []fs.DirEntry
}

func hashListing(t *forkjoin.Task, l listing) digest {
	if t.Err() != nil {
		return digest{}
	}
	if len(l.entries) == 1 {
		e := l.entries[0]
		d := l.scan.entry(t, filepath.Join(l.dir, e.Name()), e.Type())
		return hash(tagEntry, d[:], []byte(e.Name()))
	}
	mid := len(l.entries) / 2
	a, b := forkjoin.Split(t, hashListing,
		listing{l.scan, l.dir, l.entries[:mid]},
		listing{l.scan, l.dir, l.entries[mid:]})
	return hash(tagPair, a[:], b[:])
}

func (s *scan) entry(t *forkjoin.Task, path string, mode fs.FileMode) digest {
	var (
		d   digest
		err error
	)
	switch {
	case mode.IsDir():
		d = s.dir(t, path)
	case mode.IsRegular():
		d, err = s.file(t, path)
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		d = hash(tagLink, []byte(target))
	default:
		d = hash(tagSpecial, []byte(mode.String()))
	}
	if err != nil {
		t.Fail(err)
	}
	return d
}

func (s *scan) file(t *forkjoin.Task, path string) (digest, error) {
	f, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer f.Close() // Split returns only when both halves are done with f
	info, err := f.Stat()
	if err != nil {
		return digest{}, err
	}
	s.files.Add(1)
	return hashExtent(t, extent{s, f, 0, info.Size()}), nil
}

// An extent is part of a file, and starts on a chunk boundary.
type extent struct {
	scan         *scan
	file         *os.File
	offset, size int64
}

func hashExtent(t *forkjoin.Task, e extent) digest {
	if t.Err() != nil {
		return digest{}
	}
	if e.size > chunkSize {
		chunks := (e.size-1)/chunkSize + 1
		half := chunks / 2 * chunkSize
		a, b := forkjoin.Split(t, hashExtent,
			extent{e.scan, e.file, e.offset, half},
			extent{e.scan, e.file, e.offset + half, e.size - half})
		return hash(tagPair, a[:], b[:])
	}

	buf := buffers.Get().(*[chunkSize]byte)
	defer buffers.Put(buf)
	n, err := e.file.ReadAt(buf[:e.size], e.offset)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("read %s: the file is shorter than its stated size", e.file.Name())
	}
	if err != nil {
		t.Fail(err)
	}
	e.scan.bytes.Add(int64(n))
	return hash(tagChunk, buf[:n])
}

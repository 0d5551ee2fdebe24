// Package compress compresses a stream into gzip members, one for each block.
package compress

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"sync"
)

// blockSize is part of the format: all the programs write the same bytes.
const blockSize = 128 << 10

// NewInput returns at least n bytes of text like a log's.
func NewInput(n int) (text []byte) {
	r := rand.New(rand.NewPCG(6, 1))
	pages := rand.NewZipf(r, 1.2, 1, 10_000)
	for t := 0; len(text) < n; t += r.IntN(20) {
		text = fmt.Appendf(text, "%d 10.0.%d.%d GET /page/%d 200 %d\n", t, r.IntN(4), r.IntN(256), pages.Uint64(), r.IntN(9000))
	}
	return text
}

// blocks yields the blocks of r, and any error that ends it.
func blocks(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for {
			block := make([]byte, blockSize)
			n, err := io.ReadFull(r, block)
			if err == io.ErrUnexpectedEOF {
				err = nil
			}
			if err == io.EOF || !yield(block[:n], err) || n < blockSize {
				return
			}
		}
	}
}

var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// member compresses one block.
func member(block []byte) ([]byte, error) {
	z := writers.Get().(*gzip.Writer)
	defer writers.Put(z)
	out := bytes.NewBuffer(make([]byte, 0, len(block)/2))
	z.Reset(out)
	_, err := z.Write(block)
	err = errors.Join(err, z.Close())
	return out.Bytes(), err
}

// Pgzip compresses a file or a pipe in parallel.
//
// Usage:
//
//	go run ./examples/pgzip [-level n] [FILE] > FILE.gz
//
// With no file, it reads standard input. Each block of the input becomes a gzip
// member of its own, and gzip -d reads the members back as one stream. Reading,
// compressing and writing overlap, and memory does not grow with the input.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"

	"github.com/magpie/magpie/forkjoin/parallel"
)

// blockSize is large beside gzip's 32 KiB window, so little is lost by starting
// each block afresh.
const blockSize = 512 << 10

func main() {
	level := flag.Int("level", 6, "compress at level `n`, from 1 (fastest) to 9 (smallest)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: pgzip [-level n] [FILE] > FILE.gz")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(context.Background(), os.Stdout, os.Stdin, flag.Args(), *level); err != nil {
		fmt.Fprintln(os.Stderr, "pgzip:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, in io.Reader, paths []string, level int) error {
	if level < gzip.BestSpeed || level > gzip.BestCompression {
		return fmt.Errorf("-level is %d, and must be from 1 to 9", level)
	}
	if len(paths) > 1 {
		return errors.New("give one file at most, after any flag")
	}
	if len(paths) == 1 {
		f, err := os.Open(paths[0])
		if err != nil {
			return err
		}
		defer f.Close()
		in = f
	}
	return compress(ctx, out, in, level)
}

// compress writes a gzip member to out for each block of in.
func compress(ctx context.Context, out io.Writer, in io.Reader, level int) error {
	// A gzip.Writer holds about a megabyte of tables, so it is worth reusing.
	writers := sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, level) // run has checked the level
		return w
	}}
	return parallel.Pipe(ctx, blocks(in),
		func(_ context.Context, block []byte) ([]byte, error) {
			w := writers.Get().(*gzip.Writer)
			defer writers.Put(w)
			var member bytes.Buffer
			w.Reset(&member)
			w.Write(block) // Close returns any error
			err := w.Close()
			return member.Bytes(), err
		},
		func(member []byte) error {
			_, err := out.Write(member)
			return err
		})
}

// blocks cuts r into blocks. An empty r gives one empty block, because a gzip
// file needs a member.
func blocks(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for first := true; ; first = false {
			block := bytes.NewBuffer(make([]byte, 0, blockSize+bytes.MinRead))
			n, err := block.ReadFrom(io.LimitReader(r, blockSize))
			if n == 0 && err == nil && !first {
				return
			}
			if !yield(block.Bytes(), err) || err != nil || n < blockSize {
				return
			}
		}
	}
}

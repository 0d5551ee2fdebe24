package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"unicode/utf8"
)

// chunkSize is the most text that is counted in one piece, and so also the
// limit on the length of a word.
const chunkSize = 256 << 10

// A chunk is whole words of one file.
type chunk struct {
	name string
	line int // of its first byte
	text string
}

// chunks reads the files in turn, or stdin if there are none.
func chunks(stdin io.Reader, paths []string) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		buf := make([]byte, chunkSize)
		if len(paths) == 0 {
			read("standard input", stdin, buf, yield)
		}
		for _, path := range paths {
			f, err := os.Open(path)
			if err != nil {
				yield(chunk{}, err)
				return
			}
			more := read(path, f, buf, yield)
			f.Close()
			if !more {
				return
			}
		}
	}
}

// read yields the chunks of r, and reports whether to go on to another file.
func read(name string, r io.Reader, buf []byte, yield func(chunk, error) bool) bool {
	sc := bufio.NewScanner(r)
	sc.Buffer(buf, chunkSize)
	sc.Split(wholeWords)
	line := 1
	for sc.Scan() {
		if !yield(chunk{name: name, line: line, text: sc.Text()}, nil) {
			return false
		}
		line += bytes.Count(sc.Bytes(), []byte("\n"))
	}
	err := sc.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("%s:%d: no word ends within %d KiB; is this a text file?", name, line, chunkSize>>10)
	}
	if err != nil {
		yield(chunk{}, err)
	}
	return err == nil
}

// wholeWords is a bufio.SplitFunc that takes all of data but a last word, or a
// last character, that may be incomplete.
func wholeWords(data []byte, atEOF bool) (int, []byte, error) {
	n := len(data)
	for !atEOF && n > 0 {
		r, size := utf8.DecodeLastRune(data[:n])
		if !inWord(r) && (r != utf8.RuneError || n <= len(data)-utf8.UTFMax) {
			break
		}
		n -= size
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

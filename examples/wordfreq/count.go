package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/magpie/magpie/forkjoin/parallel"
)

// A tally counts each word.
type tally map[string]int64

// count tallies the chunks in parallel. Merging stays on the calling goroutine,
// so it needs no lock.
func count(ctx context.Context, chunks iter.Seq2[chunk, error]) (tally, error) {
	total := tally{}
	return total, parallel.Pipe(ctx, chunks, countChunk, func(part tally) error {
		for word, n := range part {
			total[strings.Clone(word)] += n // a substring would keep its chunk alive
		}
		return nil
	})
}

func countChunk(_ context.Context, c chunk) (tally, error) {
	counts := tally{}
	for line := range strings.Lines(c.text) {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", c.name, c.line)
		}
		c.line++
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !inWord(r) }) {
			if word = normalize(word); word != "" {
				counts[word]++
			}
		}
	}
	return counts, nil
}

type entry struct {
	word  string
	count int64
}

// rank lists the commonest words first, and words that tie in byte order.
func rank(ctx context.Context, words tally) ([]entry, error) {
	ranking := make([]entry, 0, len(words))
	for word, n := range words {
		ranking = append(ranking, entry{word, n})
	}
	return ranking, parallel.SortFunc(ctx, ranking, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.word, b.word))
	})
}

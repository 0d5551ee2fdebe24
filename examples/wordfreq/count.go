package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/magpie/magpie/forkjoin/parallel"
)

// A tally counts each word.
type tally map[string]int64

// count tallies the chunks in parallel. Reading and merging stay on the calling
// goroutine, so neither needs a lock.
func count(ctx context.Context, chunks iter.Seq[chunk]) (tally, error) {
	total := tally{}
	for part, err := range parallel.MapSeq(ctx, chunks, countChunk) {
		if err != nil {
			return nil, err
		}
		for word, n := range part {
			total[strings.Clone(word)] += n // a substring would keep its chunk alive
		}
	}
	return total, nil
}

func countChunk(c chunk) (tally, error) {
	if c.err != nil {
		return nil, c.err
	}
	words := tally{}
	for line := range strings.Lines(c.text) {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", c.name, c.line)
		}
		c.line++
		for word := range strings.FieldsFuncSeq(strings.Map(fold, line), func(r rune) bool { return !inWord(r) }) {
			if word = strings.Trim(word, "'"); word != "" {
				words[word]++
			}
		}
	}
	return words, nil
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r == '’' || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// fold gives lower case, and one kind of apostrophe.
func fold(r rune) rune {
	if r == '’' {
		return '\''
	}
	return unicode.ToLower(r)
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

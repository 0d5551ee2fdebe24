package main

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r == '’' || isMark(r) || invisible(r)
}

func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.IsMark(r) }

// invisible reports whether r only guides how its neighbours are shown, as a soft
// hyphen does. The zero-width space is not such a rune: it ends a word.
func invisible(r rune) bool {
	return r >= utf8.RuneSelf && r != '\u200b' &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// normalize gives one spelling to all the ways of writing a word. It returns ""
// if there is no word, as when a mark belongs to the symbol before it.
func normalize(word string) string {
	// Composing first gives "İ" one lower case. Folding may let more compose.
	word = norm.NFC.String(strings.Map(fold, norm.NFC.String(word)))
	word = strings.TrimLeftFunc(word, func(r rune) bool { return r == '\'' || isMark(r) })
	return strings.TrimRight(word, "'")
}

// fold gives lower case and one kind of apostrophe, and drops what is invisible.
func fold(r rune) rune {
	switch {
	case r == '’':
		return '\''
	case invisible(r):
		return -1
	}
	return unicode.ToLower(r)
}

package explore

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"
)

// A bug is a mistake in one function.
type bug struct {
	name     string
	function string // directory, a dot, and name
	old, new string // old must occur once in the function; white space is ignored
	scenario string // which must then fail
	symptom  string // part of that failure
}

// seed gives each function that has bugs a faulty copy of its body for each,
// to run in its place when sim.Bug names it. So one build serves them all.
// It counts in seeded the times that it has placed each bug.
func seed(dir, name, text string, bugs []bug, seeded map[string]int) (string, error) {
	s, err := parse(name, text)
	if err != nil {
		return "", err
	}
	for _, decl := range s.file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil {
			continue
		}
		start := fn.Body.Lbrace + 1
		body := s.text[s.offset(start):s.offset(fn.Body.Rbrace)]
		for _, b := range bugs {
			if b.function != dir+"."+fn.Name.Name {
				continue
			}
			for _, at := range loosely(b.old).FindAllStringIndex(body, -1) {
				seeded[b.name]++
				faulty := body[:at[0]] + b.new + body[at[1]:]
				if fn.Type.Results == nil {
					faulty += "return\n"
				}
				s.insert(start, fmt.Sprintf("if _sim.Bug == %q {%s};/*line %s:%d*/", b.name, faulty, name, s.fset.Position(start).Line))
			}
		}
	}
	return s.String(), nil
}

// loosely matches code, with any white space or comments between its words.
func loosely(code string) *regexp.Regexp {
	words := strings.Fields(code)
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	return regexp.MustCompile(strings.Join(words, `(?:\s|//.*)+`))
}

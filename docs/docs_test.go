// Package docs_test checks the README and the pages beside it.
package docs_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/magpie/magpie"

// imports are the packages that a snippet may use without naming them.
var imports = []string{
	"bufio", "bytes", "cmp", "context", "crypto/sha256", "errors", "fmt", "io", "iter", "log", "log/slog", "net/http",
	"os", "runtime", "runtime/pprof", "runtime/trace", "slices", "strconv", "strings", "sync", "time",
	module + "/deque", module + "/scheduler", module + "/forkjoin",
	module + "/forkjoin/executor", module + "/forkjoin/parallel", module + "/forkjoin/profile",
}

var (
	snippet = regexp.MustCompile("(?ms)^```go\r?\n(.*?)^```")
	link    = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	code    = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
)

// pages returns the text of each page by its file name.
func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob("*.md")
	require.NoError(t, err)
	texts := make(map[string]string)
	for _, name := range append(names, "../README.md") {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		texts[name] = string(text)
	}
	return texts
}

// complete makes a source file of a page's declarations.
func complete(t *testing.T, page, decls string) string {
	file, err := parser.ParseFile(token.NewFileSet(), page, "package page\n"+decls, 0)
	require.NoError(t, err)
	used := make(map[string]bool)
	for n := range ast.Preorder(file) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok && id.Obj == nil {
				used[id.Name] = true
			}
		}
	}
	source := "package page\n"
	for _, pkg := range imports {
		if used[path.Base(pkg)] {
			source += fmt.Sprintf("import %q\n", pkg)
		}
	}
	return source + decls
}

func TestSnippetsCompile(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir := t.TempDir()
	overlay := make(map[string]string)
	args := []string{"build", "-overlay", filepath.Join(dir, "overlay.json")}
	count := make(map[string]int)
	add := func(page, source string) {
		// A name that is the same in every run lets the go command use its cache.
		count[page]++
		pkg := fmt.Sprintf("%s.%d", filepath.Base(page), count[page])
		file := filepath.Join(dir, pkg+".go")
		require.NoError(t, os.WriteFile(file, []byte(source), 0o666))
		overlay[filepath.Join(pkg, "page.go")] = file
		args = append(args, "./"+pkg)
	}
	for page, text := range pages(t) {
		var decls string
		for _, match := range snippet.FindAllStringSubmatch(text, -1) {
			if strings.HasPrefix(match[1], "package ") {
				add(page, match[1])
			} else {
				decls += match[1]
			}
		}
		if decls != "" {
			add(page, complete(t, page, decls))
		}
	}
	require.Greater(t, len(overlay), 1, "the snippets were not found")

	data, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(args[2], data, 0o666))
	out, err := exec.Command("go", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestLinksLeadToFiles(t *testing.T) {
	for page, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
			assert.NoError(t, err, "a link in %s", page)
		}
	}
}

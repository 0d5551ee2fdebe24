package engine_test

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/require"
)

// callsBetweenFiles returns, for each file of the package, the others whose functions it names.
func callsBetweenFiles(t *testing.T) map[string][]string {
	list, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}").Output()
	require.NoError(t, err)
	exports := make(map[string]string)
	for line := range strings.Lines(string(list)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	dir, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range dir.GoFiles {
		f, err := parser.ParseFile(fset, name, nil, 0)
		require.NoError(t, err)
		files = append(files, f)
	}
	info := &types.Info{Uses: make(map[*ast.Ident]types.Object)}
	cfg := types.Config{Importer: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	pkg, err := cfg.Check("engine", fset, files, info)
	require.NoError(t, err)

	calls := make(map[string][]string)
	for id, used := range info.Uses {
		fn, ok := used.(*types.Func)
		if !ok || fn.Pkg() != pkg || fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
			continue
		}
		if from, to := fset.File(id.Pos()).Name(), fset.File(fn.Pos()).Name(); from != to && !slices.Contains(calls[from], to) {
			calls[from] = append(calls[from], to)
		}
	}
	return calls
}

func TestCallsBetweenFilesRunOneWay(t *testing.T) {
	if testing.Short() || testenv.Race {
		t.Skip("needs the go command, and an ordinary build")
	}
	calls := callsBetweenFiles(t)
	require.Contains(t, calls["call.go"], "exec.go")
	done := make(map[string]bool)
	var visit func(path []string)
	visit = func(path []string) {
		file := path[len(path)-1]
		for _, next := range calls[file] {
			require.NotContains(t, path, next, "%s calls back up", file)
			if !done[next] {
				visit(append(path, next))
			}
		}
		done[file] = true
	}
	for file := range calls {
		visit([]string{file})
	}
}

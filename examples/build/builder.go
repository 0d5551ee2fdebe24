package main

import (
	"cmp"
	"context"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/magpie/magpie/forkjoin"
)

// A builder type-checks each package of a graph once, after its imports.
//
// It neither sorts the graph nor looks for cycles. Each package asks a Memo for its
// imports, and the request that would close a cycle fails.
type builder struct {
	graph   graph
	files   *token.FileSet
	checked *forkjoin.Memo[string, *types.Package]
}

// packages holds checked packages by import path.
type packages map[string]*types.Package

func buildAll(ctx context.Context, p *forkjoin.Pool, g graph) (packages, error) {
	b := &builder{graph: g, files: token.NewFileSet()}
	b.checked = forkjoin.NewMemo(b.check)
	return forkjoin.Run(ctx, p, func(t *forkjoin.Task) (packages, error) {
		return b.need(t, slices.Sorted(maps.Keys(g)))
	})
}

// need checks the packages that nobody has started, and waits for them all.
func (b *builder) need(t *forkjoin.Task, paths []string) (packages, error) {
	checked, err := b.checked.GetAll(t, paths...)
	if err != nil {
		return nil, err
	}
	built := make(packages, len(paths))
	for i, path := range paths {
		built[path] = checked[i]
	}
	return built, nil
}

func (b *builder) check(t *forkjoin.Task, path string) (*types.Package, error) {
	pkg := b.graph[path]
	imports, err := b.need(t, pkg.Imports)
	if err != nil {
		return nil, err
	}
	if pkg.ImportPath == "unsafe" {
		return types.Unsafe, nil
	}
	files := make([]*ast.File, len(pkg.GoFiles))
	for i, name := range pkg.GoFiles {
		files[i], err = parser.ParseFile(b.files, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
	}
	config := types.Config{
		Sizes: types.SizesFor("gc", build.Default.GOARCH),
		Importer: importerFunc(func(path string) *types.Package {
			return imports[cmp.Or(pkg.ImportMap[path], path)]
		}),
	}
	return config.Check(pkg.ImportPath, b.files, files, nil)
}

type importerFunc func(path string) *types.Package

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path), nil }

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
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

// A builder type-checks each package of a graph once, after its imports.
//
// It neither sorts the graph nor looks for cycles. Each task joins the tasks of
// its imports, whoever forked them, and the join that would close a cycle fails.
type builder struct {
	graph graph
	files *token.FileSet

	mu      sync.Mutex
	futures map[string]*forkjoin.Future[*types.Package]
}

// packages holds checked packages by import path.
type packages map[string]*types.Package

func buildAll(ctx context.Context, p *forkjoin.Pool, g graph) (packages, error) {
	b := &builder{graph: g, files: token.NewFileSet(), futures: make(map[string]*forkjoin.Future[*types.Package])}
	return forkjoin.Run(ctx, p, func(t *forkjoin.Task) (packages, error) {
		return b.need(t, slices.Sorted(maps.Keys(g)))
	})
}

// need starts the packages that nobody has started, and waits for them all.
func (b *builder) need(t *forkjoin.Task, paths []string) (packages, error) {
	futures := make([]*forkjoin.Future[*types.Package], len(paths))
	for i, path := range paths {
		futures[i] = b.start(t, path)
	}
	built := make(packages, len(paths))
	for i, f := range futures {
		pkg, err := f.Join(t)
		if err != nil {
			return nil, err
		}
		built[paths[i]] = pkg
	}
	return built, nil
}

// start returns the one future of a package.
func (b *builder) start(t *forkjoin.Task, path string) *forkjoin.Future[*types.Package] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.futures[path] == nil {
		b.futures[path] = forkjoin.Fork(t, func(t *forkjoin.Task) (*types.Package, error) {
			t.SetName(path)
			return b.check(t, b.graph[path])
		})
	}
	return b.futures[path]
}

func (b *builder) check(t *forkjoin.Task, pkg *target) (*types.Package, error) {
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

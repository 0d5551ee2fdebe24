package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// A target is a package, as go list describes it.
type target struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	Imports    []string
	ImportMap  map[string]string // from a path in the source to one in Imports, where they differ
}

// A graph holds targets by import path.
type graph map[string]*target

// load lists the packages that match the patterns, and all that they import.
func load(ctx context.Context, patterns ...string) (graph, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", append([]string{"list", "-deps", "-json", "--"}, patterns...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // the type checker reads only Go
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}

	g := make(graph)
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		pkg := new(target)
		if err := d.Decode(pkg); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		g[pkg.ImportPath] = pkg
	}
	if len(g) == 0 {
		return nil, fmt.Errorf("no package matches %s", strings.Join(patterns, " "))
	}
	return g, nil
}

// addEdge makes one package depend on another, given as "from:to".
func (g graph) addEdge(edge string) error {
	from, to, ok := strings.Cut(edge, ":")
	if !ok {
		return fmt.Errorf("edge %q is not of the form from:to, as in errors:fmt", edge)
	}
	for _, path := range []string{from, to} {
		if g[path] == nil {
			return fmt.Errorf("edge %s: the graph has no package %q", edge, path)
		}
	}
	g[from].Imports = append(g[from].Imports, to)
	return nil
}

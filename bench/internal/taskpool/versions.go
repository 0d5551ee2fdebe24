package taskpool

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
)

// modules hold the libraries.
var modules = []string{
	"github.com/alitto/pond/v2",
	"github.com/panjf2000/ants/v2",
	"github.com/sourcegraph/conc",
	"golang.org/x/sync",
}

// PrintVersions names each library's version.
func PrintVersions(w io.Writer) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if slices.Contains(modules, dep.Path) {
				fmt.Fprintln(w, dep.Path, dep.Version)
			}
		}
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
)

// libraries are the modules of the Go peers.
var libraries = []string{
	"github.com/alitto/pond/v2",
	"github.com/panjf2000/ants/v2",
	"github.com/sourcegraph/conc",
	"golang.org/x/sync",
}

// machine describes the hardware and the Go release.
func machine() string {
	model := "CPU"
	// Only Linux has this file. Elsewhere the model goes unnamed.
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`(?m)^model name\s*: (.+)`).FindSubmatch(info); m != nil {
		model = string(m[1])
	}
	return fmt.Sprintf("%d × %s, GOMAXPROCS %d, %s/%s, %s",
		runtime.NumCPU(), model, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// printSetup names the machine and each peer's version, or how to get the peer.
// It builds the peers that are not yet built.
func printSetup(w io.Writer) {
	fmt.Fprintln(w, machine())
	for _, p := range peers {
		if b, err := p.built(); err != nil {
			fmt.Fprintln(w, err)
		} else {
			fmt.Fprintln(w, b.version)
		}
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if slices.Contains(libraries, dep.Path) {
				fmt.Fprintln(w, dep.Path, dep.Version)
			}
		}
	}
}

package peers

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

// ForkJoin all know the jobs fib, tree and queens. Rayon also knows sort.
var ForkJoin = []*Peer{Rayon, OneTBB, java}

// PrintVersions names each peer's version, or how to get the peer. It builds
// those that are not yet built.
func PrintVersions(w io.Writer) {
	for _, p := range ForkJoin {
		if b, err := p.built(); err != nil {
			fmt.Fprintln(w, err)
		} else {
			fmt.Fprintln(w, b.version)
		}
	}
}

var Rayon = &Peer{
	Name:     "Rayon",
	dir:      "rayon",
	get:      "install Rust (Debian: apt install cargo librust-rayon-dev)",
	compiler: []string{"rustc", "--version"},
	build: func() []string {
		build := []string{"cargo", "build", "--release", "--quiet", "--target-dir", "target"}
		// Debian's crates need no network.
		const debian = "/usr/share/cargo/registry"
		if found, _ := filepath.Glob(debian + "/rayon-1.*"); found != nil {
			build = append(build, "--offline",
				"--config", `source.crates-io.replace-with="debian"`,
				"--config", fmt.Sprintf("source.debian.directory=%q", debian))
		}
		return build
	},
	command: func(dir string) []string { return []string{filepath.Join(dir, "target", "release", "peer")} },
}

var OneTBB = &Peer{
	Name:     "oneTBB",
	dir:      "tbb",
	get:      "install it and a C++ compiler (Debian: apt install g++ libtbb-dev)",
	compiler: []string{"c++", "--version"},
	build: func() []string {
		return []string{"c++", "-std=c++17", "-O3", "-DNDEBUG", "-pthread", "-o", "peer", "peer.cpp", "-ltbb"}
	},
	command: func(dir string) []string { return []string{filepath.Join(dir, "peer")} },
}

var java = &Peer{
	Name:     "Java ForkJoinPool",
	dir:      "java",
	get:      "install JDK 17 or later (Debian: apt install default-jdk-headless)",
	compiler: []string{"javac", "-version"},
	build:    func() []string { return []string{"javac", "Peer.java"} },
	command: func(dir string) []string {
		// The throughput collector, with a heap that needs no growing.
		return []string{"java", "-XX:+UseParallelGC", "-Xms1g", "-cp", dir, "Peer"}
	},
}

// RayonSort is Rayon's par_sort_unstable on jobs.Random(n). Copying the input is
// not timed.
func RayonSort(n int) harness.Contender {
	return Rayon.Contender("sort", n, sync.OnceValue(func() uint64 {
		s := jobs.Random(n)
		slices.Sort(s)
		var sum uint64
		for i, v := range s {
			sum += uint64(i+1) * v
		}
		return sum
	}))
}

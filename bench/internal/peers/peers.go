package peers

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

// ForkJoin all know the jobs fib, tree and queens.
var ForkJoin = []*Peer{Rayon, OneTBB, Taskflow, java}

// PrintVersions names each peer's version, or how to get the peer. It builds
// those that are not yet built.
func PrintVersions(w io.Writer) {
	if off() {
		return
	}
	for _, p := range slices.Concat(ForkJoin, []*Peer{OpenMP, ips4o, vqsort}) {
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

var (
	OneTBB   = cxx("oneTBB", "tbb.cpp", "Debian: libtbb-dev; conda-forge: tbb-devel", "-ltbb")
	Taskflow = cxx("Taskflow", "taskflow.cpp", "conda-forge: taskflow, version 4 or later")
	OpenMP   = openMP()
	ips4o    = cxx("ips4o", "ips4o.cpp", "Debian: libips4o-dev", "-latomic")
	vqsort   = cxx("vqsort", "vqsort.cpp", "Debian: libhwy-dev", "-lhwy_contrib", "-lhwy")
)

func openMP() *Peer {
	p := cxx("OpenMP", "openmp.cpp", "it comes with g++", "-fopenmp")
	// Its threads spin, so two on one CPU take a time slice for each loop.
	p.env = []string{"OMP_PROC_BIND=true"}
	return p
}

// cxx is a peer in C++. As make does, it reads CXX and CXXFLAGS.
func cxx(name, file, packages string, flags ...string) *Peer {
	compiler := cmp.Or(os.Getenv("CXX"), "c++")
	return &Peer{
		Name:     name,
		dir:      "cxx",
		get:      "install it (" + packages + ") and a C++20 compiler",
		compiler: []string{compiler, "--version"},
		build: func() []string {
			return slices.Concat([]string{compiler, "-std=c++20", "-O3", "-DNDEBUG", "-pthread", "-o", "peer", file},
				strings.Fields(os.Getenv("CXXFLAGS")), flags)
		},
		command: func(dir string) []string { return []string{filepath.Join(dir, "peer")} },
		linger:  20 * time.Millisecond,
	}
}

var java = &Peer{
	Name:     "Java ForkJoinPool",
	dir:      "java",
	get:      "install JDK 17 or later (Debian: apt install default-jdk-headless; conda-forge: openjdk)",
	compiler: []string{"javac", "-version"},
	build:    func() []string { return []string{"javac", "Peer.java"} },
	command: func(dir string) []string {
		// The throughput collector, with a heap that needs no growing.
		return []string{"java", "-XX:+UseParallelGC", "-Xms1g", "-cp", dir, "Peer"}
	},
}

// Sorts enters each peer that can sort jobs.Random(n). Copying the input is not
// timed. Rayon's is par_sort_unstable.
func Sorts(n int) []harness.Contender {
	// Weighing each key by its place checks both the keys and their order.
	want := sync.OnceValue(func() (sum uint64) {
		for i, v := range slices.Sorted(slices.Values(jobs.Random(n))) {
			sum += uint64(i+1) * v
		}
		return sum
	})
	vector := vqsort.Contender("sort", n, want)
	vector.Serial = true
	return []harness.Contender{Rayon.Contender("sort", n, want), ips4o.Contender("sort", n, want), vector}
}

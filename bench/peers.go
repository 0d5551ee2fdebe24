package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
)

// peers all know the jobs fib, tree and queens. Rayon also knows sort.
var peers = []*peer{rayon, oneTBB, java}

var rayon = &peer{
	name:     "Rayon",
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

var oneTBB = &peer{
	name:     "oneTBB",
	dir:      "tbb",
	get:      "install it and a C++ compiler (Debian: apt install g++ libtbb-dev)",
	compiler: []string{"c++", "--version"},
	build: func() []string {
		return []string{"c++", "-std=c++17", "-O3", "-DNDEBUG", "-pthread", "-o", "peer", "peer.cpp", "-ltbb"}
	},
	command: func(dir string) []string { return []string{filepath.Join(dir, "peer")} },
}

var java = &peer{
	name:     "Java ForkJoinPool",
	dir:      "java",
	get:      "install JDK 17 or later (Debian: apt install default-jdk-headless)",
	compiler: []string{"javac", "-version"},
	build:    func() []string { return []string{"javac", "Peer.java"} },
	command: func(dir string) []string {
		// The throughput collector, with a heap that needs no growing.
		return []string{"java", "-XX:+UseParallelGC", "-Xms1g", "-cp", dir, "Peer"}
	},
}

// rayonSort is Rayon's par_sort_unstable on splitmix64(n). Copying the input is
// not timed.
func rayonSort(n int) contender {
	return rayon.contender("sort", n, sync.OnceValue(func() uint64 {
		s := splitmix64(n)
		slices.Sort(s)
		var sum uint64
		for i, v := range s {
			sum += uint64(i+1) * v
		}
		return sum
	}))
}

// splitmix64 returns the first n outputs of that generator from seed 0.
func splitmix64(n int) []uint64 {
	s := make([]uint64, n)
	for i := range s {
		z := uint64(i+1) * 0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		s[i] = z ^ z>>31
	}
	return s
}

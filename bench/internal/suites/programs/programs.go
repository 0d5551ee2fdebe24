package programs

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/suites/programs/bfs"
	"github.com/magpie/magpie/bench/internal/suites/programs/compress"
	"github.com/magpie/magpie/bench/internal/suites/programs/game"
	"github.com/magpie/magpie/bench/internal/suites/programs/heat"
	"github.com/magpie/magpie/bench/internal/suites/programs/kdtree"
	"github.com/magpie/magpie/bench/internal/suites/programs/logs"
	"github.com/magpie/magpie/bench/internal/suites/programs/octree"
)

func timings(scale harness.Scale) []harness.Workload {
	size := func(usual, small int) int { return harness.Size(scale, usual, small) }
	return []harness.Workload{
		neighbours(size(1_000_000, 20_000), size(100_000, 300)),
		cells(size(1_000_000, 20_000)),
		grid(size(1500, 20)),
		powerLaw(size(1_000_000, 10_000)),
		stencil("small stencil", heat.Input{Side: 64, Steps: size(20_000, 10)}),
		stencil("large stencil", heat.Input{Side: size(1024, 256), Steps: size(100, 3)}),
		alphaBeta(size(8, 4), size(12, 6)),
		totals(size(3_000_000, 10_000)),
		compression(size(8<<20, 300_000)),
	}
}

var seed = maphash.MakeSeed()

func inOrder[E comparable](s []E) (digest uint64, _ error) {
	for _, e := range s {
		digest = 31*digest + maphash.Comparable(seed, e)
	}
	return digest, nil
}

func neighbours(points, queries int) harness.Workload {
	input := sync.OnceValue(func() kdtree.Input { return kdtree.NewInput(points, queries) })
	return program[kdtree.Input, []float64]{kdtree.Serial, kdtree.Goroutines, kdtree.Magpie, inOrder[float64]}.workload(
		"k-d tree", fmt.Sprintf("build from %d points, and find the nearest to %d more", points, queries),
		func() kdtree.Input {
			return kdtree.Input{Points: slices.Clone(input().Points), Queries: input().Queries}
		})
}

func cells(n int) harness.Workload {
	input := sync.OnceValue(func() []octree.Point { return octree.NewInput(n) })
	digest := func(root *octree.Cell) (uint64, error) { return root.Digest(), nil }
	return program[[]octree.Point, *octree.Cell]{octree.Serial, octree.Goroutines, octree.Magpie, digest}.workload(
		"octree", fmt.Sprintf("build from %d points", n), func() []octree.Point { return slices.Clone(input()) })
}

var search = program[*bfs.Graph, []int32]{bfs.Serial, bfs.Goroutines, bfs.Magpie, inOrder[int32]}

func grid(side int) harness.Workload {
	return search.workload("BFS of a grid", fmt.Sprintf("%d×%[1]d vertices", side),
		sync.OnceValue(func() *bfs.Graph { return bfs.Grid(int32(side)) }))
}

func powerLaw(n int) harness.Workload {
	return search.workload("BFS of a power-law graph", fmt.Sprintf("%d vertices", n),
		sync.OnceValue(func() *bfs.Graph { return bfs.PowerLaw(int32(n)) }))
}

func stencil(name string, in heat.Input) harness.Workload {
	return program[heat.Input, []float64]{heat.Serial, heat.Goroutines, heat.Magpie, inOrder[float64]}.workload(
		name, fmt.Sprintf("%d steps of heat on %d×%[2]d cells", in.Steps, in.Side), func() heat.Input { return in })
}

func alphaBeta(positions, depth int) harness.Workload {
	return program[game.Input, []int]{game.Serial, game.Goroutines, game.Magpie, inOrder[int]}.workload(
		"alpha-beta", fmt.Sprintf("%d positions of Connect Four in turn, %d moves deep", positions, depth),
		func() game.Input { return game.NewInput(positions, depth) })
}

func totals(n int) harness.Workload {
	inAnyOrder := func(t logs.Totals) (digest uint64, _ error) {
		for i, client := range t.Clients {
			digest += maphash.String(seed, client) * maphash.Comparable(seed, t.Sums[i])
		}
		return digest, nil
	}
	return program[[]logs.Record, logs.Totals]{logs.Serial, logs.Goroutines, logs.Magpie, inAnyOrder}.workload(
		"log totals", fmt.Sprintf("%d records, by client", n), sync.OnceValue(func() []logs.Record { return logs.NewInput(n) }))
}

func compression(n int) harness.Workload {
	input := sync.OnceValue(func() []byte { return compress.NewInput(n) })
	inMemory := func(stream func(io.Writer, io.Reader) error) func([]byte) ([]byte, error) {
		return func(text []byte) ([]byte, error) {
			out := bytes.NewBuffer(make([]byte, 0, len(text)/2))
			err := stream(out, bytes.NewReader(text))
			return out.Bytes(), err
		}
	}
	magpie := func(ctx context.Context, text []byte) ([]byte, error) {
		return inMemory(func(w io.Writer, r io.Reader) error { return compress.Magpie(ctx, w, r) })(text)
	}
	readBack := func(members []byte) (uint64, error) {
		z, err := gzip.NewReader(bytes.NewReader(members))
		if err != nil {
			return 0, err
		}
		text, err := io.ReadAll(z)
		if err != nil {
			return 0, err
		}
		return maphash.Bytes(seed, members), harness.Expect(bytes.Equal(text, input()), true)
	}
	return program[[]byte, []byte]{inMemory(compress.Serial), inMemory(compress.Goroutines), magpie, readBack}.workload(
		"gzip", fmt.Sprintf("%d KiB of text, in ordered members", n>>10), input)
}

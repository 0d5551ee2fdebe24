// Profiling finds out why a merge sort cannot use many cores, and mends it.
//
// Usage:
//
//	go run ./examples/profiling [-n count] [-o directory]
//
// It measures a sort whose merge is serial, and then one whose merge is
// parallel. With -o, it also writes serial.pprof and parallel.pprof, for
//
//	go tool pprof -sample_index=span -top serial.pprof
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
)

// maxCount keeps the three slices within 3 GiB.
const maxCount = 1 << 27

func main() {
	n := flag.Int("n", 1<<21, "sort `count` numbers")
	dir := flag.String("o", "", "write the profiles into `directory`")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "profiling: unexpected argument %q; name a directory with -o\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *n, *dir); err != nil {
		fmt.Fprintln(os.Stderr, "profiling:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, n int, dir string) error {
	if n < 1 || n > maxCount {
		return fmt.Errorf("-n is %d, and must be from 1 to %d", n, maxCount)
	}
	// The span is the same on any pool, and one worker leaves the other cores
	// to whatever would otherwise interrupt a task and lengthen it.
	pool, err := forkjoin.New(forkjoin.Config{Name: "profiling", Workers: 1})
	if err != nil {
		return err
	}
	defer pool.Close()

	input := rand.New(rand.NewPCG(1, 2)).Perm(n)
	for _, way := range []struct {
		name  string
		merge merger
	}{{"serial", serialMerge}, {"parallel", parallelMerge}} {
		report, err := measure(ctx, pool, input, way.merge)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "== %d numbers, %s merge\n%v\n\n", n, way.name, report)
		if dir != "" {
			if err := save(report, dir, way.name+".pprof"); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure keeps the best of several runs, because one interruption of one task
// is enough to lengthen the span.
func measure(ctx context.Context, pool *forkjoin.Pool, input []int, merge merger) (best *profile.Report, err error) {
	s := sorting{make([]int, len(input)), make([]int, len(input)), merge}
	for range 5 {
		copy(s.dst, input)
		copy(s.scratch, input)
		report, err := profile.Measure(ctx, pool, func(t *forkjoin.Task) error {
			mergeSort(t, s)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !slices.IsSorted(s.dst) {
			return nil, errors.New("the result is not sorted")
		}
		if best == nil || report.Span < best.Span {
			best = report
		}
	}
	return best, nil
}

func save(report *profile.Report, dir, name string) error {
	var file bytes.Buffer
	if err := errors.Join(report.WriteProfile(&file), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666)
}

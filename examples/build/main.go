// Build type-checks Go packages in parallel, with a forkjoin.Memo that has a key
// for each.
//
// Usage:
//
//	go run ./examples/build [-workers n] [-edge from:to] [PACKAGES]
//
// The graph is the one that "go list -deps -json" prints, by default for the
// whole standard library. The -edge flag adds an import to it. One that closes
// a cycle shows the deadlock report:
//
//	go run ./examples/build -edge errors:fmt
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func main() {
	workers := flag.Int("workers", 0, "use `n` workers (default GOMAXPROCS)")
	edge := flag.String("edge", "", "add an import, written `from:to`; errors:fmt makes a cycle")
	flag.Parse()
	patterns := flag.Args()
	if len(patterns) == 0 {
		patterns = []string{"std"}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout, *workers, *edge, patterns...); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, workers int, edge string, patterns ...string) (err error) {
	pool, err := forkjoin.New(forkjoin.Config{Name: "build", Workers: workers})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()

	g, err := load(ctx, patterns...)
	if err != nil {
		return err
	}
	if edge != "" {
		if err := g.addEdge(edge); err != nil {
			return err
		}
	}

	start := time.Now()
	built, err := buildAll(ctx, pool, g)
	if err != nil {
		return err
	}
	took := time.Since(start)
	var files, imports int
	for _, pkg := range g {
		files += len(pkg.GoFiles)
		imports += len(pkg.Imports)
	}
	_, err = fmt.Fprintf(out, "checked %d packages (%d files, %d imports) in %v, with %d steals\n",
		len(built), files, imports, took.Round(time.Millisecond), pool.Stats().Steals)
	return err
}

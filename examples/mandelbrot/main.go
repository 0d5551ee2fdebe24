// Mandelbrot draws the Mandelbrot set in parallel and writes it as a PNG.
//
// Usage:
//
//	go run ./examples/mandelbrot [-o file] [-width n] [-height n] [-iterations n] [-workers n] [-tint]
//
// A point inside the set costs hundreds of times more than one far outside it,
// so equal areas are not equal work. With -tint, each tile takes the colour of
// the worker that drew it, which shows how stealing divided the picture.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image/png"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// maxSide keeps a picture within 1 GiB.
const maxSide = 16384

func main() {
	var p picture
	path := flag.String("o", "mandelbrot.png", "write the picture to `file`")
	workers := flag.Int("workers", runtime.GOMAXPROCS(0), "use `n` workers")
	flag.IntVar(&p.width, "width", 1600, "width in `pixels`")
	flag.IntVar(&p.height, "height", 1200, "height in `pixels`")
	flag.IntVar(&p.iterations, "iterations", 1000, "count a point as inside the set after `n` iterations")
	flag.BoolVar(&p.tint, "tint", false, "colour each tile by the worker that drew it")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "mandelbrot: unexpected argument %q; name the file with -o\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *path, p, *workers); err != nil {
		fmt.Fprintln(os.Stderr, "mandelbrot:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, path string, p picture, workers int) error {
	switch {
	case min(p.width, p.height) < 1 || max(p.width, p.height) > maxSide:
		return fmt.Errorf("-width and -height are %d and %d, and must be from 1 to %d", p.width, p.height, maxSide)
	case p.iterations < 1:
		return fmt.Errorf("-iterations is %d, and must be 1 or more", p.iterations)
	case workers < 1:
		return fmt.Errorf("-workers is %d, and must be 1 or more", workers)
	}
	pool, err := forkjoin.New(forkjoin.Config{Name: "mandelbrot", Workers: workers})
	if err != nil {
		return err
	}
	defer pool.Close()

	start := time.Now()
	img, err := p.draw(ctx, pool)
	if err != nil {
		return err
	}
	took := time.Since(start).Round(time.Millisecond)

	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		return err
	}
	if err := os.WriteFile(path, file.Bytes(), 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "wrote %s: %dx%d, drawn in %v (workers: %d, steals: %d)\n",
		path, p.width, p.height, took, workers, pool.Stats().Steals)
	return err
}

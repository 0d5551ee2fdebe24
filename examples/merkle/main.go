// Merkle prints a SHA-256 Merkle digest of a directory tree, and how much
// faster several workers compute it than one.
//
// Usage:
//
//	go run ./examples/merkle [-workers n] [DIR]
//
// DIR is Go's own source tree by default. The digest covers names, contents and
// the text of symbolic links, but not times, owners or permissions, and is the
// same for any number of workers. Links under DIR are not followed, and devices,
// pipes and sockets are not opened. A path that cannot be read is an error.
//
// The tree is read three times: once to warm the file cache, then on one worker
// and on all of them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func main() {
	workers := flag.Int("workers", runtime.GOMAXPROCS(0), "use `n` workers for the parallel pass")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: merkle [-workers n] [DIR]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends even a read that hangs
	switch err := run(ctx, os.Stdout, terminal(os.Stderr), flag.Arg(0), *workers); {
	case err == nil:
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "merkle: interrupted")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "merkle:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out, progress io.Writer, dir string, workers int) error {
	if workers < 1 {
		return fmt.Errorf("-workers is %d, and must be 1 or more", workers)
	}
	if dir == "" {
		goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
		if err != nil {
			return fmt.Errorf("cannot find Go's source tree, so name a directory: %w", err)
		}
		dir = filepath.Join(strings.TrimSpace(string(goroot)), "src")
	}
	// Joining names to "link/.." would otherwise lead to a different directory.
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}

	var warm, serial, parallel pass
	if err := warm.run(ctx, progress, "warming the file cache", dir, workers); err != nil {
		return err
	}
	if err := serial.run(ctx, progress, "serial pass", dir, 1); err != nil {
		return err
	}
	if err := parallel.run(ctx, progress, "parallel pass", dir, workers); err != nil {
		return err
	}
	if serial.digest != warm.digest || parallel.digest != warm.digest {
		return fmt.Errorf("%s changed while it was being read", dir)
	}

	_, err = fmt.Fprintf(out, `tree      %s
digest    %x
files     %d
bytes     %d
serial    %v on 1 worker
parallel  %v on %d, %.2f times as fast
steals    %d
`, dir, parallel.digest, parallel.scan.files.Load(), parallel.scan.bytes.Load(),
		serial.took.Round(10*time.Microsecond), parallel.took.Round(10*time.Microsecond),
		workers, serial.took.Seconds()/parallel.took.Seconds(), parallel.steals)
	return err
}

// A pass is a timed scan, on a pool of its own.
type pass struct {
	scan   scan
	digest digest
	took   time.Duration
	steals int64
}

func (p *pass) run(ctx context.Context, progress io.Writer, label, dir string, workers int) error {
	pool, err := forkjoin.New(forkjoin.Config{Name: "merkle", Workers: workers})
	if err != nil {
		return err
	}
	defer showProgress(progress, label, &p.scan)()
	start := time.Now()
	p.digest, err = p.scan.run(ctx, pool, dir)
	p.took, p.steals = time.Since(start), pool.Stats().Steals
	return errors.Join(err, pool.Close())
}

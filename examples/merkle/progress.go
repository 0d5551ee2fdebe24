package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// terminal returns f if it is a terminal, and else io.Discard.
func terminal(f *os.File) io.Writer {
	if info, err := f.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return f
	}
	return io.Discard
}

// showProgress keeps one line of w up to date with s, until stop erases it.
func showProgress(w io.Writer, label string, s *scan) (stop func()) {
	const eraseLine = "\r\x1b[K"
	var wg sync.WaitGroup
	done := make(chan struct{})
	wg.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				fmt.Fprintf(w, "%s%s: %d files, %.1f MB", eraseLine, label, s.files.Load(), float64(s.bytes.Load())/1e6)
			case <-done:
				fmt.Fprint(w, eraseLine)
				return
			}
		}
	})
	return func() {
		close(done)
		wg.Wait()
	}
}

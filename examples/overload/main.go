// Overload shows what an executor's queue does to a server under three times the
// load that it can serve.
//
// Usage:
//
//	go run ./examples/overload [-seconds n]
//
// It starts three HTTP servers on the loopback interface, sends each the same
// load from clients that give up after a quarter of a second, and stops by
// itself. A server with an unbounded queue that ignores deadlines is soon
// working only for clients that have left. One with a bounded queue, and one
// that drops requests which have waited too long, stay near capacity.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"sync"
	"text/tabwriter"
	"time"
)

const maxSeconds = 30

func main() {
	seconds := flag.Int("seconds", 3, fmt.Sprintf("send load for `n` seconds, at most %d", maxSeconds))
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout, *seconds); err != nil {
		fmt.Fprintln(os.Stderr, "overload:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, seconds int) error {
	if seconds < 1 || seconds > maxSeconds {
		return fmt.Errorf("-seconds is %d, and must be from 1 to %d", seconds, maxSeconds)
	}
	fmt.Fprintf(out, "Each server can answer %d requests a second, and gets %d for %d s. Clients wait %v.\n\n",
		capacity, rate, seconds, clientTimeout)

	intervals := seconds * int(time.Second/interval)
	tallies, errs := make([]tally, len(designs)), make([]error, len(designs))
	var wg sync.WaitGroup
	for i, d := range designs {
		wg.Go(func() { tallies[i], errs[i] = overload(ctx, d, intervals) })
	}
	wg.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return report(out, tallies)
}

// overload serves d on a loopback port for as long as the load lasts.
func overload(ctx context.Context, d design, intervals int) (tally, error) {
	s, err := newService(d)
	if err != nil {
		return tally{}, err
	}
	server := httptest.NewServer(s)
	defer server.Close()
	transport := &http.Transport{MaxIdleConnsPerHost: maxInFlight}
	defer transport.CloseIdleConnections()

	t, loadErr := generate(ctx, transport, server.URL, intervals)
	t.backlog, err = s.stop()
	return t, errors.Join(loadErr, err)
}

// report prints a column for each design.
func report(out io.Writer, tallies []tally) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	row := func(label string, value func(tally) int) {
		fmt.Fprint(w, label, "\t")
		for _, t := range tallies {
			fmt.Fprint(w, value(t), "\t")
		}
		fmt.Fprintln(w)
	}

	fmt.Fprint(w, "useful replies a second\t")
	for _, d := range designs {
		fmt.Fprint(w, d.name, "\t")
	}
	fmt.Fprintln(w)
	for i := range tallies[0].useful {
		row(fmt.Sprintf("from %.1f s", float64(i)*interval.Seconds()),
			func(t tally) int { return t.useful[i] * int(time.Second/interval) })
	}
	row("refused in all", func(t tally) int { return t.refused })
	row("timed out in all", func(t tally) int { return t.timedOut })
	row("still queued at the end", func(t tally) int { return t.backlog })
	return w.Flush()
}

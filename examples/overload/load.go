package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	rate     = 3 * capacity // requests a second
	interval = 500 * time.Millisecond

	// maxInFlight is never reached while timeouts fire on time. It bounds the
	// connections on a machine too busy for that.
	maxInFlight = 2 * rate * int(clientTimeout/time.Millisecond) / 1000
)

// A tally counts what became of the requests to one server.
type tally struct {
	useful            []int // replies in time, by the interval in which the request was due
	refused, timedOut int
	backlog           int // requests still queued at the end
}

// generate sends requests at a steady rate for some intervals, whether or not
// replies come, as independent users would.
func generate(ctx context.Context, transport http.RoundTripper, url string, intervals int) (tally, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var (
		wg    sync.WaitGroup
		mu    sync.Mutex // guards t
		t     = tally{useful: make([]int, intervals)}
		slots = make(chan struct{}, maxInFlight)
		start = time.Now()
	)
	for i := 0; ctx.Err() == nil; i++ {
		due := time.Duration(i) * time.Second / time.Duration(rate)
		if int(due/interval) == intervals {
			break
		}
		time.Sleep(due - time.Since(start))
		slots <- struct{}{}
		wg.Go(func() {
			status, err := request(ctx, transport, url)
			<-slots
			mu.Lock()
			defer mu.Unlock()
			switch {
			case errors.Is(err, context.DeadlineExceeded):
				t.timedOut++
			case err != nil:
				fail(err)
			case status == http.StatusOK:
				t.useful[due/interval]++
			default:
				t.refused++
			}
		})
	}
	wg.Wait()
	return t, context.Cause(ctx)
}

func request(ctx context.Context, transport http.RoundTripper, url string) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	resp, err := transport.RoundTrip(req)
	if err == nil {
		defer resp.Body.Close()
		status = resp.StatusCode
		_, err = io.Copy(io.Discard, resp.Body)
	}
	if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
		err = context.DeadlineExceeded // however the transport put it
	}
	return status, err
}

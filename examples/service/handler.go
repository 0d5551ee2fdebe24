package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
)

// statusClientGone is nginx's code for a request whose client has left.
const statusClientGone = 499

// A handler answers ?below=n with the number of primes below n. The client may
// shorten its deadline with &timeout=d.
type handler struct {
	pool     *forkjoin.Pool
	requests *executor.Executor
	timeout  time.Duration
}

func (h *handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	below, timeout, err := h.parse(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(forkjoin.WithPool(req.Context(), h.pool), timeout)
	defer cancel()

	switch count, err := h.count(ctx, below); {
	case err == nil:
		fmt.Fprintln(w, count)
	case errors.Is(err, executor.ErrRejected), errors.Is(err, executor.ErrShutdown):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "busy or shutting down", http.StatusServiceUnavailable)
	case errors.Is(err, context.DeadlineExceeded):
		http.Error(w, "no answer within "+timeout.String(), http.StatusGatewayTimeout)
	case errors.Is(err, context.Canceled):
		w.WriteHeader(statusClientGone)
	default:
		log.Print(err) // a panic's stack is not for the client
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}

func (h *handler) count(ctx context.Context, below int64) (int64, error) {
	f, err := executor.Submit(ctx, h.requests, func(ctx context.Context) (int64, error) {
		return countPrimes(ctx, below)
	}, executor.WithName("primes"))
	if err != nil {
		return 0, err
	}
	// The task ends promptly with ctx, queued or running. To wait for that rather
	// than for ctx gives the client the very outcome that the metrics count.
	return f.Get(context.WithoutCancel(ctx))
}

func (h *handler) parse(req *http.Request) (below int64, timeout time.Duration, err error) {
	query := req.URL.Query()
	below, err = strconv.ParseInt(query.Get("below"), 10, 64)
	if err != nil || below < 0 || below > maxBelow {
		return 0, 0, fmt.Errorf("below is %q, and must be a whole number from 0 to %d", query.Get("below"), maxBelow)
	}
	if !query.Has("timeout") {
		return below, h.timeout, nil
	}
	if timeout, err = time.ParseDuration(query.Get("timeout")); err != nil || timeout <= 0 {
		return 0, 0, fmt.Errorf("timeout is %q, and must be a positive time, such as 500ms", query.Get("timeout"))
	}
	return below, min(timeout, h.timeout), nil
}

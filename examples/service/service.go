package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/profile"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

type config struct {
	addr, adminAddr string
	workers, queue  int
	timeout, grace  time.Duration
	spans           io.Writer
}

// A service admits requests through an executor, and divides each on a pool.
type service struct {
	grace         time.Duration
	pool          *forkjoin.Pool
	requests      *executor.Executor
	tracing       *sdktrace.TracerProvider
	public, admin *server
}

// newService listens, but serves nothing until run. The caller exits on an error,
// so that releases nothing.
func newService(cfg config) (s *service, err error) {
	if cfg.timeout <= 0 || cfg.grace < 0 {
		return nil, fmt.Errorf("timeout (%v) must be positive, and grace (%v) not negative", cfg.timeout, cfg.grace)
	}
	exporter, err := stdouttrace.New(stdouttrace.WithWriter(cfg.spans))
	if err != nil {
		return nil, err
	}
	s = &service{grace: cfg.grace, tracing: sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))}
	tracer, registry := s.tracing.Tracer("service"), prometheus.NewRegistry()

	if s.pool, err = forkjoin.New(forkjoin.Config{Name: "sieve"}); err != nil {
		return nil, err
	}
	count, trace := eventMetrics(registry), eventSpans(tracer)
	s.requests, err = executor.New(executor.Config{
		Name:  "requests",
		Core:  cfg.workers,
		Queue: executor.Bounded(cfg.queue),
		OnDone: func(ctx context.Context, ev executor.Event) {
			count(ev)
			trace(ctx, ev)
		},
	})
	if err != nil {
		return nil, err
	}
	statsMetrics(registry, s.requests)

	public := http.NewServeMux()
	primes := &handler{pool: s.pool, requests: s.requests, timeout: cfg.timeout}
	public.Handle("GET /primes", counted(registry, traced(tracer, primes)))
	if s.public, err = listen(cfg.addr, public); err != nil {
		return nil, err
	}

	admin := http.NewServeMux()
	admin.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	admin.Handle("/debug/magpie", profile.Handler())
	admin.HandleFunc("/debug/pprof/", pprof.Index)
	admin.HandleFunc("/debug/pprof/profile", pprof.Profile)
	admin.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	admin.HandleFunc("/debug/pprof/trace", pprof.Trace)
	if s.admin, err = listen(cfg.adminAddr, admin); err != nil {
		return nil, err
	}
	return s, nil
}

// run serves until ctx ends or a listener fails, and then shuts down.
func (s *service) run(ctx context.Context) (err error) {
	failed := make(chan error, 2)
	go func() { failed <- s.public.Serve(s.public.listener) }()
	go func() { failed <- s.admin.Serve(s.admin.listener) }()
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	return errors.Join(err, s.shutdown())
}

// lastWords is the time, after the grace, for cancelled requests to be answered
// and for spans to be written.
const lastWords = 5 * time.Second

// shutdown lets accepted requests finish within the grace, and cancels the rest.
// The admin listener goes last, so that a slow shutdown can be watched.
func (s *service) shutdown() error {
	cancelRest := time.AfterFunc(s.grace, func() { s.requests.ShutdownNow() })
	defer cancelRest.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), s.grace+lastWords)
	defer cancel()

	s.requests.Shutdown()
	return errors.Join(
		s.public.Shutdown(ctx),
		s.requests.AwaitTermination(ctx),
		s.pool.Shutdown(ctx),
		s.tracing.Shutdown(ctx),
		s.admin.Close(),
	)
}

type server struct {
	http.Server
	listener net.Listener
}

func listen(addr string, h http.Handler) (*server, error) {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	// A client that has sent nothing must not outlast a shutdown.
	return &server{http.Server{Addr: l.Addr().String(), Handler: h, ReadHeaderTimeout: lastWords / 2, IdleTimeout: time.Minute}, l}, nil
}

// Service is an HTTP service that counts primes in parallel, and stays truthful
// under overload. It sheds load with 503, gives each request a deadline, exports
// Prometheus metrics and OpenTelemetry spans, and shuts down within a deadline.
//
//	go run -C examples/service .
//	curl 'localhost:8080/primes?below=100000000&timeout=2s'
//
// A second listener, localhost:8081, has /metrics, /debug/magpie and /debug/pprof/.
// Spans go to standard output, and logs to standard error.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	cfg := config{spans: os.Stdout}
	flag.StringVar(&cfg.addr, "addr", "127.0.0.1:8080", "`address` for requests")
	flag.StringVar(&cfg.adminAddr, "admin", "127.0.0.1:8081", "`address` for metrics, the live page and pprof; keep it private")
	flag.IntVar(&cfg.workers, "workers", 2, "requests to work on at once, which share all the cores")
	flag.IntVar(&cfg.queue, "queue", 16, "requests that may wait; the rest get 503")
	flag.DurationVar(&cfg.timeout, "timeout", 5*time.Second, "longest deadline of a request, its time in the queue included")
	flag.DurationVar(&cfg.grace, "grace", 10*time.Second, "time that a shutdown leaves for accepted requests")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills the process
	s, err := newService(cfg)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("try http://%s/primes?below=100000000, and watch http://%s/debug/magpie", s.public.Addr, s.admin.Addr)
	if err := s.run(ctx); err != nil {
		log.Fatal(err)
	}
}

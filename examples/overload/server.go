package main

import (
	"context"
	"net/http"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
)

const (
	workers       = 4
	serviceTime   = 20 * time.Millisecond
	capacity      = int(workers * time.Second / serviceTime) // requests a second
	clientTimeout = 250 * time.Millisecond

	// maxWait leaves time to do the work and reply. Dropping a request only
	// once its client has gone is too late: the head of the queue would always
	// be about to expire, and would do so while being served.
	maxWait = clientTimeout / 2
)

// A design is one way for a server to queue requests.
type design struct {
	name  string
	queue executor.Queue

	// taskContext derives a task's context from its request's. A task with a
	// future never starts once its context has ended.
	taskContext func(context.Context) (context.Context, context.CancelFunc)
}

var designs = []design{
	{"unbounded", executor.Unbounded(), ignoreDeadline},
	{"bounded", executor.Bounded(int(workers * maxWait / serviceTime)), ignoreDeadline},
	{"drops expired", executor.Unbounded(), func(ctx context.Context) (context.Context, context.CancelFunc) {
		return context.WithTimeout(ctx, maxWait)
	}},
}

func ignoreDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithoutCancel(ctx), func() {}
}

// A service does each request's work on an executor.
type service struct {
	design
	exec *executor.Executor
}

func newService(d design) (*service, error) {
	cfg := executor.Fixed(workers)
	cfg.Name, cfg.Queue = d.name, d.queue
	exec, err := executor.New(cfg)
	return &service{d, exec}, err
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := s.taskContext(r.Context())
	defer cancel()
	f, err := executor.Submit(ctx, s.exec, work)
	if err == nil {
		_, err = f.Get(r.Context())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// work stands for a call to something of fixed capacity, such as a database.
func work(context.Context) (struct{}, error) {
	time.Sleep(serviceTime)
	return struct{}{}, nil
}

// stop abandons the backlog, and returns its length.
func (s *service) stop() (int, error) {
	backlog := len(s.exec.ShutdownNow())
	return backlog, s.exec.Close()
}

package parallel

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Pipe holds from leastHeld to mostHeld elements for each worker: enough for about
// a lap's time. Its goroutines and the workers hand over the processors about once
// a lap, which takes some 100 µs. Elements that pass quickly are seldom large.
const (
	leastHeld = 16
	mostHeld  = 128
	lap       = 2 * time.Millisecond
)

// Pipe reads src on a goroutine of its own, runs fn on the pool, and calls sink
// with the results, in order, on the caller's goroutine. All three go on at once,
// and a result reaches sink without waiting for src to yield again.
//
// Pipe holds at most 16 elements for each worker, so src may be endless. That
// rises to 128 while they pass within microseconds, and [WithLimit] changes it too.
// Each element is a task, which costs a microsecond or two; if fn is cheaper than
// that, have src yield slices.
//
// An error or a panic, in any of the three, is returned after the results of the
// earlier elements have reached sink. The end of ctx is returned at once. Pipe
// then cancels fn's context and waits for fn, but not for a blocked src, whose
// next yield returns false. If src panics after that, the panic is logged.
//
// src is not a task. If it uses the pool too, and Pipe's caller is the only worker
// of a pool with no spares, both wait for ever, and the pool logs a warning.
//
// As with [MapSeq], closing the pool ends a Pipe that is not inside one of its
// runs with [forkjoin.ErrClosed]. A measured run times fn and sink, but not src,
// and starts calls of fn only between those of sink.
func Pipe[E, R any](ctx context.Context, src iter.Seq2[E, error], fn func(context.Context, E) (R, error), sink func(R) error) (err error) {
	switch {
	case src == nil:
		return nilFunc("Pipe", "src")
	case fn == nil:
		return nilFunc("Pipe", "fn")
	case sink == nil:
		return nilFunc("Pipe", "sink")
	}
	st, err := openStream(ctx, fn, fn)
	if err != nil {
		return err
	}
	st.space = make(bell, 1)
	p := &pipe[E, R]{stream: st, room: leastHeld * st.width, news: make(bell, 1)}
	defer func() { err = p.close(ctx, p.stop(), err) }()
	go p.produce(src)
	return control.Protect(func() error { return p.consume(sink) })
}

// A pipe is one call of Pipe. Each of its batches is one element, so that no
// result waits for a later one.
type pipe[E, R any] struct {
	*stream[E, R]
	news bell // for the consumer: there is an element, or src has ended

	mu      sync.Mutex     // guards the rest
	room    int            // for elements, if there were no limit; written by the consumer
	batches []*batch[E, R] // not yet through the sink, oldest first
	waiting []E            // read, but not in a batch
	stopped bool           // the consumer has gone
	ended   bool           // src has returned
	srcErr  error
}

// produce starts fn on each element of src.
func (p *pipe[E, R]) produce(src iter.Seq2[E, error]) {
	var err error
	exiting := true
	defer func() {
		if exiting {
			err = control.PanicError(nil)
		}
		if !p.end(err) {
			p.log.Add(err, p.alias)
		}
	}()
	err = control.Protect(func() error {
		for x, err := range src {
			if err != nil {
				// Now, since src may block before it returns.
				p.end(err)
				break
			}
			if !p.put(x) {
				break
			}
		}
		return nil
	})
	exiting = false
}

// put starts fn on x, waits until there is room for another element, and reports
// whether one is wanted.
func (p *pipe[E, R]) put(x E) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return false
	}
	if p.waiting = append(p.waiting, x); !p.measured {
		p.startWaiting()
	}
	p.news.ring()
	for len(p.batches)+len(p.waiting) >= p.window(p.room) && !p.stopped {
		p.mu.Unlock()
		<-p.space
		p.mu.Lock()
	}
	return !p.stopped && !p.failed()
}

// startWaiting starts fn on the elements that have been read. Only what a task
// starts is measured, so a measured run leaves this to the consumer. p.mu is held.
func (p *pipe[E, R]) startWaiting() {
	for _, x := range p.waiting {
		p.batches = append(p.batches, p.start(x))
	}
	clear(p.waiting)
	p.waiting = p.waiting[:0]
}

// end records the end of src, and reports false if it is too late for that.
func (p *pipe[E, R]) end(err error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && !p.stopped {
		p.note(err)
	}
	if p.ended || p.stopped || p.failed() {
		return false
	}
	p.ended, p.srcErr = true, err
	p.news.ring()
	return true
}

// consume passes the results to sink.
func (p *pipe[E, R]) consume(sink func(R) error) error {
	var sinkErr error
	pass := func(r R) bool {
		sinkErr = sink(r)
		return sinkErr == nil
	}
	plain := !p.observed && !control.InTask()
	for passed, start := 0, time.Now(); ; {
		b, err := p.oldest()
		if b == nil {
			return err
		}
		if plain {
			// Get would poll first, on the processor that the producer is waiting for.
			control.Sleep(p.ctx, b.done)
		}
		if more, err := p.emit(b, pass); !more {
			return cmp.Or(err, sinkErr)
		}
		p.mu.Lock()
		p.batches[0] = nil
		p.batches = p.batches[1:]
		if passed++; passed >= p.window(p.room) && !p.observed {
			p.resize(time.Since(start))
			passed, start = 0, time.Now()
		}
		p.mu.Unlock()
		p.space.ring()
	}
}

// resize follows a lap, in which as many elements passed as there is room for.
// p.mu is held.
func (p *pipe[E, R]) resize(took time.Duration) {
	switch {
	case took < lap/2:
		p.room = min(2*p.room, mostHeld*p.width)
	case took > 2*lap:
		p.room = max(p.room/2, leastHeld*p.width)
	}
}

// oldest waits for a batch. If there will be none, it returns Pipe's result.
func (p *pipe[E, R]) oldest() (*batch[E, R], error) {
	for {
		p.mu.Lock()
		p.startWaiting()
		batches, ended, err := p.batches, p.ended, p.srcErr
		p.mu.Unlock()
		if len(batches) > 0 {
			return batches[0], nil
		}
		// The source may have ended early because the context did.
		if err = cmp.Or(err, control.ContextError(p.ctx)); ended || err != nil {
			return nil, err
		}
		forkjoin.Blocking(func() {
			select {
			case <-p.news:
			case <-p.ctx.Done():
			}
		})
	}
}

// stop stops the producer, however the consumer left, and returns the batches that remain.
func (p *pipe[E, R]) stop() []*batch[E, R] {
	p.mu.Lock()
	rest := p.batches
	p.batches, p.stopped = nil, true
	p.mu.Unlock()
	p.space.ring()
	return rest
}

// A bell has room for one token, which tells its one listener to look again.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

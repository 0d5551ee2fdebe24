package parallel

import (
	"context"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// The elements that MapSeq may hold for each worker. It starts with the least,
// so that a consumer who wants few results wastes few elements, and allows one
// more for each result taken. The most trades memory against how often the
// caller has to sleep when fn is cheap.
const (
	minAhead = 2
	maxAhead = 64
)

// MapSeq returns a sequence of fn's results for the elements of seq, in order.
// The calls of fn run in parallel with each other and with the consumer.
//
// If fn fails or panics, the sequence gives the results for all earlier
// elements, then that error with a zero result, and ends. It also ends with an
// error when ctx does. However the iteration ends, no call of fn is still
// running afterwards.
//
// MapSeq reads ahead of the consumer by at most 64 elements a worker, so seq
// may be endless. It reads seq and yields on the consumer's goroutine, with no
// thread lock of its own held, so it works with [iter.Pull]. It follows that no
// result is yielded while seq is blocked: seq must not wait for the consumer.
//
// A consumer may never come back, so an iteration does not keep its pool open.
// If the pool closes, one that is not inside a run of that pool ends with
// [forkjoin.ErrClosed]. In a measured run, it reads ahead as on 64 workers.
func MapSeq[E, R any](ctx context.Context, seq iter.Seq[E], fn func(E) (R, error)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		if err := mapSeq(ctx, seq, fn, yield); err != nil {
			var zero R
			yield(zero, err)
		}
	}
}

// mapSeq yields the results, and returns the error that ends them, if the
// consumer still wants one.
func mapSeq[E, R any](ctx context.Context, seq iter.Seq[E], fn func(E) (R, error), yield func(R, error) bool) error {
	if seq == nil {
		return nilFunc("MapSeq", "seq")
	}
	if fn == nil {
		return nilFunc("MapSeq", "fn")
	}
	st := &stream[E, R]{fn: fn}
	st.failedAt.Store(math.MaxInt64)
	if err := run(ctx, fn, func(sc scope) { st.width, st.measured = int64(sc.width()), sc.measured() }); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		st.abandon()
	}()

	for x := range seq {
		st.add(ctx, x)
		for st.due() {
			if more, err := st.emit(ctx, yield); !more {
				return err
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	for len(st.batches) > 0 {
		if more, err := st.emit(ctx, yield); !more {
			return err
		}
	}
	// The source may have ended early because ctx did.
	return contextError(ctx)
}

// A stream is one iteration of MapSeq. Elements are numbered from 0.
type stream[E, R any] struct {
	fn       func(E) (R, error)
	width    int64
	measured bool

	// The consumer's own.
	read, yielded int64
	batches       []*batch[E, R] // not yet yielded, oldest first

	mu       sync.Mutex   // guards err, writing failedAt, and batches' started and in
	failedAt atomic.Int64 // the least element for which fn has failed
	err      error        // its error
}

// A batch is consecutive elements that share a detached run. It is submitted
// with one element and takes more until it starts. So no element waits for a
// slow source, and a fast one pays for few runs.
type batch[E, R any] struct {
	first   int64
	started bool
	in      []E // fixed once started
	out     *forkjoin.Future[[]R]
}

// window returns the number of elements that may be read but not yielded.
func (st *stream[E, R]) window() int64 {
	return min(minAhead*st.width+st.yielded, maxAhead*st.width)
}

// add starts fn on the next element.
func (st *stream[E, R]) add(ctx context.Context, x E) {
	if !st.extend(x) {
		b := &batch[E, R]{first: st.read, in: []E{x}}
		b.out = forkjoin.Async(ctx, nil, func(t *forkjoin.Task) ([]R, error) { return st.process(t, b) })
		st.batches = append(st.batches, b)
	}
	st.read++
}

// extend adds x to the newest batch if it can. A batch is kept to a part of the
// window, so that workers have others to go on with while it is yielded. In a
// measured run, x must be seen to follow the time that the source took over it.
func (st *stream[E, R]) extend(x E) bool {
	if len(st.batches) == 0 || st.measured {
		return false
	}
	b := st.batches[len(st.batches)-1]
	st.mu.Lock()
	defer st.mu.Unlock()
	if b.started || int64(len(b.in)) >= st.window()/4 {
		return false
	}
	b.in = append(b.in, x)
	return true
}

// process is the root of b's run. A failure of fn does not fail the run,
// because the elements before it still owe their results.
func (st *stream[E, R]) process(t *forkjoin.Task, b *batch[E, R]) ([]R, error) {
	st.mu.Lock()
	b.started = true
	st.mu.Unlock()

	out := make([]R, len(b.in))
	each(scope{t: t}, len(b.in), func(i int) error {
		if at := b.first + int64(i); at < st.failedAt.Load() {
			var err error
			if out[i], err = st.call(b.in[i]); err != nil {
				st.fail(at, err)
			}
		}
		return nil
	})
	return out, t.Err()
}

func (st *stream[E, R]) call(x E) (r R, err error) {
	err = protect(func() (err error) {
		r, err = st.fn(x)
		return err
	})
	return r, err
}

func (st *stream[E, R]) fail(at int64, err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if at < st.failedAt.Load() {
		st.failedAt.Store(at)
		st.err = err
	}
}

// due reports whether the oldest batch should be yielded before more is read.
func (st *stream[E, R]) due() bool {
	if len(st.batches) == 0 {
		return false
	}
	select {
	case <-st.batches[0].out.Done():
		return true
	default:
		return st.read-st.yielded >= st.window() || st.failedAt.Load() < st.read
	}
}

// emit waits for the oldest batch and yields its results. It reports whether
// the sequence goes on and, if not, the error to end it with.
func (st *stream[E, R]) emit(ctx context.Context, yield func(R, error) bool) (more bool, err error) {
	out, err := st.batches[0].out.Get(ctx)
	if err != nil {
		return false, err
	}
	st.batches[0] = nil
	st.batches = st.batches[1:]
	for _, r := range out {
		if st.yielded == st.failedAt.Load() {
			st.mu.Lock()
			defer st.mu.Unlock()
			return false, st.err
		}
		if err := contextError(ctx); err != nil || !yield(r, nil) {
			return false, err
		}
		st.yielded++
	}
	return true, nil
}

// abandon waits for the remaining batches, whose context has been cancelled.
// It carries on if a task that it runs meanwhile calls runtime.Goexit.
func (st *stream[E, R]) abandon() {
	defer func() {
		if len(st.batches) > 0 {
			st.abandon()
		}
	}()
	for ; len(st.batches) > 0; st.batches = st.batches[1:] {
		if b := st.batches[0]; !b.out.Cancel() {
			b.out.Get(context.Background()) // nobody wants its result
		}
	}
}

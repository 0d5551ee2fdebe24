package parallel

import (
	"context"
	"iter"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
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
// running afterwards. If the consumer leaves early, a panic that it has not been
// given is logged.
//
// MapSeq reads ahead of the consumer by at most 64 elements a worker, so seq may
// be endless; but see [WithLimit]. It reads seq and yields on the
// consumer's goroutine, with no thread lock of its own held, so it works with
// [iter.Pull]. It follows that no result is yielded while seq is blocked: if seq
// may wait for the consumer, use [Pipe].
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
func mapSeq[E, R any](ctx context.Context, seq iter.Seq[E], fn func(E) (R, error), yield func(R, error) bool) (err error) {
	if seq == nil {
		return nilFunc("MapSeq", "seq")
	}
	if fn == nil {
		return nilFunc("MapSeq", "fn")
	}
	st, err := openStream(ctx, fn, func(_ context.Context, x E) (R, error) { return fn(x) })
	if err != nil {
		return err
	}
	q := &readAhead[E, R]{stream: st}
	defer func() { err = st.close(ctx, q.batches, err) }()
	pass := func(r R) bool {
		q.yielded++
		return yield(r, nil)
	}

	for x := range seq {
		q.add(x)
		for q.due() {
			if more, err := q.emitOldest(pass); !more {
				return err
			}
		}
		if st.ctx.Err() != nil {
			break
		}
	}
	for len(q.batches) > 0 {
		if more, err := q.emitOldest(pass); !more {
			return err
		}
	}
	// The source may have ended early because ctx did.
	return control.ContextError(ctx)
}

// A readAhead is one iteration of MapSeq, whose goroutine is both the producer
// and the consumer of its stream.
type readAhead[E, R any] struct {
	*stream[E, R]
	yielded int64
	batches []*batch[E, R] // not yet yielded, oldest first
}

// room returns the number of elements that may be read but not yielded.
func (q *readAhead[E, R]) room() int {
	return q.window(minAhead*q.width + int(min(q.yielded, int64((maxAhead-minAhead)*q.width))))
}

// add starts fn on the next element. It joins the newest batch if it can, so no
// element waits for a slow source, and a fast one pays for few runs. A batch is
// kept to a part of the room, so that workers have others to go on with while it
// is yielded.
func (q *readAhead[E, R]) add(x E) {
	if n := len(q.batches); n == 0 || !q.extend(q.batches[n-1], x, q.room()/4) {
		q.batches = append(q.batches, q.start(x))
	}
}

// due reports whether the oldest batch should be yielded before more is read.
func (q *readAhead[E, R]) due() bool {
	if len(q.batches) == 0 {
		return false
	}
	if q.read-q.yielded >= int64(q.room()) || q.failed() {
		return true
	}
	if q.observed {
		return false // an early result would put the later elements after it
	}
	select {
	case <-q.batches[0].done.Done():
		return true
	default:
		return false
	}
}

func (q *readAhead[E, R]) emitOldest(yield func(R) bool) (more bool, err error) {
	if more, err = q.emit(q.batches[0], yield); more {
		q.batches[0] = nil
		q.batches = q.batches[1:]
	}
	return more, err
}

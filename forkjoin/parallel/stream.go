package parallel

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// A stream applies fn to elements as they come, for MapSeq and Pipe. A producer
// starts batches of them, and a consumer waits for those in order. Elements are
// numbered from 0.
type stream[E, R any] struct {
	// Fixed.
	ctx      context.Context // the caller's without its limit; ended by close
	cancel   context.CancelFunc
	fn       func(context.Context, E) (R, error)
	alias    uintptr // what its runs are known by
	width    int
	most     int // elements that the limit lets it hold; 0 if there is none
	limit    int // the number of lanes; 0 if most alone keeps to the limit
	log      control.PanicLog
	space    bell // for a producer that waits for room; may be nil
	observed bool
	measured bool

	// The producer's own.
	read  int64
	lanes []*forkjoin.Future[struct{}] // under a limit, the last batch in each

	// Counted by the calls of fn, under a limit and if the run is not observed.
	going, peak atomic.Int64

	mu       sync.Mutex   // guards err and errs, and writing failedAt
	failedAt atomic.Int64 // the least element for which fn has failed
	err      error        // its error
	errs     []error      // every error so far, of which there are no more than were held
}

// A batch is consecutive elements that share a detached run. It is submitted
// with one element, and may take more until it starts.
type batch[E, R any] struct {
	first int64
	done  *forkjoin.Future[struct{}]

	mu      sync.Mutex // guards started and items, until it has started
	started bool
	items   []item[E, R]
	one     [1]item[E, R] // the first backing of items
}

type item[E, R any] struct {
	in    E
	out   R
	tried bool
}

// openStream returns a stream on the pool of ctx. close must follow.
func openStream[E, R any](ctx context.Context, user any, fn func(context.Context, E) (R, error)) (*stream[E, R], error) {
	st := &stream[E, R]{fn: fn, alias: control.AliasOf(user), limit: control.LimitOf(ctx)}
	err := control.Run(ctx, user, func(sc control.Scope) {
		st.width, st.observed, st.measured = sc.Width(), sc.Observed(), sc.Measured()
		st.log = sc.PanicLog()
	})
	if err != nil {
		return nil, err
	}
	if st.limit >= max(mostHeld, maxAhead)*st.width {
		st.most, st.limit = st.limit, 0 // its lanes would outgrow the usual windows
	} else {
		st.most = 2 * st.limit
	}
	st.ctx, st.cancel = control.WithCancel(control.Unlimited(ctx))
	st.failedAt.Store(math.MaxInt64)
	return st, nil
}

// window returns how many elements the stream may hold, given how many it would
// without a limit. Calls that wait let more start than there are workers, so under
// a limit the window stays ahead of the most that have been going.
func (st *stream[E, R]) window(n int) int {
	if st.most == 0 {
		return n
	}
	return min(st.most, max(n, 2*int(st.peak.Load())))
}

// count records that a call of fn is starting.
func (st *stream[E, R]) count() {
	going := st.going.Add(1)
	for peak := st.peak.Load(); going > peak; peak = st.peak.Load() {
		if st.peak.CompareAndSwap(peak, going) {
			st.space.ring()
		}
	}
}

// failed reports whether fn has failed for some element.
func (st *stream[E, R]) failed() bool { return st.failedAt.Load() != math.MaxInt64 }

// start starts a batch with the next element.
//
// Under a limit of n, the batches are single elements in n lanes, and each
// follows the one before it in its lane. So no worker waits for a place.
func (st *stream[E, R]) start(x E) *batch[E, R] {
	b := &batch[E, R]{first: st.read}
	b.one[0].in, b.items = x, b.one[:]
	var after *forkjoin.Future[struct{}]
	if st.read++; st.limit > 0 && len(st.lanes) == st.limit {
		after, st.lanes = st.lanes[0], st.lanes[1:]
	}
	st.submit(b, after)
	if st.limit > 0 {
		st.lanes = append(st.lanes, b.done)
	}
	return b
}

// submit starts a run for b, to follow after if that is not nil.
func (st *stream[E, R]) submit(b *batch[E, R], after *forkjoin.Future[struct{}]) {
	b.done = control.AsyncFor(st.ctx, st.alias, after, func(t *forkjoin.Task) error {
		st.process(t, b)
		return t.Err()
	})
}

// extend adds the next element to b, the newest batch, if that has not started
// and has fewer than most. In an observed run, an element must be seen to follow
// just what the source did before it, so each is a batch.
func (st *stream[E, R]) extend(b *batch[E, R], x E, most int) bool {
	if st.limit > 0 || st.observed {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.started || len(b.items) >= most {
		return false
	}
	b.items = append(b.items, item[E, R]{in: x})
	st.read++
	return true
}

// process is the root of b's run.
func (st *stream[E, R]) process(t *forkjoin.Task, b *batch[E, R]) {
	b.mu.Lock()
	b.started = true
	b.mu.Unlock()
	if len(b.items) == 1 {
		st.apply(b, 0)
		return
	}
	control.Each(control.Scope{Task: t}, len(b.items), func(i int) error {
		st.apply(b, i)
		return nil
	})
}

// apply calls fn on item i of b. A failure does not fail the run, because the
// elements before it still owe their results.
func (st *stream[E, R]) apply(b *batch[E, R], i int) {
	it, at := &b.items[i], b.first+int64(i)
	if it.tried || at > st.failedAt.Load() {
		return
	}
	it.tried = true
	if st.most > 0 && !st.observed {
		st.count()
		defer st.going.Add(-1)
	}
	exiting := true
	defer func() {
		if exiting {
			st.fail(at, control.PanicError(nil))
		}
	}()
	err := control.Protect(func() (err error) {
		it.out, err = st.fn(st.ctx, it.in)
		return err
	})
	if exiting = false; err != nil {
		st.fail(at, err)
	}
}

// fail records that fn has failed for the element at.
func (st *stream[E, R]) fail(at int64, err error) {
	st.note(err)
	st.mu.Lock()
	defer st.mu.Unlock()
	if at < st.failedAt.Load() {
		st.failedAt.Store(at)
		st.err = err
	}
}

// note keeps err for close.
func (st *stream[E, R]) note(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.errs = append(st.errs, err)
}

// await waits until b has all the results that it owes.
func (st *stream[E, R]) await(b *batch[E, R]) error {
	for {
		_, err := b.done.Get(st.ctx)
		if err == nil || st.ctx.Err() != nil || !control.Panicked(err) {
			return err
		}
		// fn has called runtime.Goexit, which ends the run whatever apply does.
		owed := b.items[:min(max(st.failedAt.Load()-b.first, 0), int64(len(b.items)))]
		if !slices.ContainsFunc(owed, func(it item[E, R]) bool { return !it.tried }) {
			return nil
		}
		st.submit(b, nil)
	}
}

// emit waits for b, the oldest batch, and passes its results to yield. It reports
// whether the stream goes on and, if not, the error to end it with.
func (st *stream[E, R]) emit(b *batch[E, R], yield func(R) bool) (more bool, err error) {
	if err := st.await(b); err != nil {
		return false, err
	}
	for i := range b.items {
		if b.first+int64(i) == st.failedAt.Load() {
			st.mu.Lock()
			defer st.mu.Unlock()
			return false, st.err
		}
		if err := control.ContextError(st.ctx); err != nil || !yield(b.items[i].out) {
			return false, err
		}
	}
	return true, nil
}

// close stops the stream, and waits for the batches that were not emitted. ctx is the
// caller's, and err what the stream has ended with. If that is an error, close returns
// it with what the others add to it. If not, their panics are logged.
func (st *stream[E, R]) close(ctx context.Context, rest []*batch[E, R], err error) error {
	st.cancel()
	returning := false
	defer func() {
		if !returning {
			for _, err := range append(st.errs, err) {
				st.log.Add(err, st.alias)
			}
		}
	}()
	st.drain(rest)
	if returning = err != nil; !returning {
		return nil
	}
	return control.Outcome(ctx, err, st.errs...)
}

// drain waits for batches of a stream that has stopped. It carries on if a task that
// it runs meanwhile calls runtime.Goexit.
func (st *stream[E, R]) drain(rest []*batch[E, R]) {
	defer func() {
		if len(rest) > 0 {
			st.drain(rest)
		}
	}()
	for ; len(rest) > 0; rest = rest[1:] {
		if f := rest[0].done; !f.Cancel() {
			f.Get(context.Background()) // nobody wants its result
		}
	}
}

package chaos

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
)

// then adds a stage to a recent future, with Then or Catch.
func (g *generator) then(at place) step {
	find, catch := g.target(at), g.p.faults && g.oneIn(3)
	pool, ctx := g.poolContext(at)
	u := g.fillFallible(rooted(g.detach(at, "stage"), pool))
	then := g.offer(at, u)
	return func(f *frame) {
		in := find()
		if in == nil || in == u {
			return
		}
		in.observed.Store(true)
		source, ok := in.future().(*typedFuture[int])
		if !catch || !ok {
			then(f, futureOf(u, in.future().then(ctx(f), nil, u.job)))
			return
		}
		fut := forkjoin.Catch(ctx(f), source.Future, func(ctx context.Context, err error) (int, error) {
			source.result(0, err)
			return u.job(ctx)
		})
		then(f, &typedFuture[int]{fut, u, func(v int, err error) {
			if err == nil && u.runs.Load() == 0 {
				u.seal()
				source.result(v, nil)
			} else {
				u.result(v, err)
			}
		}})
	}
}

type inputs []*typedFuture[int]

// inputs aims at a few recent futures, for a combinator.
func (g *generator) inputs(at place) func() inputs {
	finds := make([]target, g.IntN(5))
	for i := range finds {
		finds[i] = g.target(at)
	}
	return func() (ins inputs) {
		for _, find := range finds {
			if u := find(); u != nil {
				if f, ok := u.future().(*typedFuture[int]); ok {
					u.observed.Store(true)
					ins = append(ins, f)
				}
			}
		}
		return ins
	}
}

func (ins inputs) futures() (fs []*forkjoin.Future[int]) {
	for _, in := range ins {
		fs = append(fs, in.Future)
	}
	return fs
}

func (g *generator) all(at place) step {
	find, u := g.inputs(at), g.detach(at, "All").unit
	then := g.offer(at, u)
	return func(f *frame) {
		ins := find()
		then(f, &typedFuture[[]int]{forkjoin.All(ins.futures()...), u, func(values []int, err error) {
			var want []int
			var errs []error
			for _, in := range slices.Backward(ins) {
				if !testenv.Settled(in) {
					u.p.errorf("%v settled before its input %v", u, in.u)
					return
				}
				v, err := in.Get(context.Background())
				if want = slices.Insert(want, 0, v); err != nil {
					errs = slices.Insert(errs, 0, err)
				}
			}
			if !combines(err, errs) || err == nil && !slices.Equal(values, want) {
				u.p.errorf("%v gave %v and %v, for the values %v and the errors %q", u, values, err, want, errs)
			}
		}})
	}
}

// combines reports whether err is what All is to make of its inputs' errors: the first, with
// every panic, and with the first real error to follow a panic or a context's end.
func combines(err error, errs []error) bool {
	if len(errs) == 0 {
		return err == nil
	}
	panicked := func(err error) bool { return errors.As(err, new(*forkjoin.PanicError)) }
	isReal := func(err error) bool {
		return !panicked(err) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
	}
	joined := func(err error) bool { return errors.As(err, new(interface{ Unwrap() []error })) }
	if isReal(errs[0]) && !slices.ContainsFunc(errs, panicked) {
		return err == errs[0]
	}
	for i, e := range errs {
		if slices.ContainsFunc(ownPanics(e), func(p error) bool { return !errors.Is(err, p) }) {
			return false
		}
		// An earlier join may hold a real error beside the rest.
		first := isReal(e) && !slices.ContainsFunc(errs[:i], isReal) && !slices.ContainsFunc(errs[:i], joined)
		if (i == 0 || first) && !errors.Is(err, e) {
			return false
		}
	}
	return true
}

// ownPanics lists the panics in err, but for one that is only the cause of a cancellation.
// The run that it ended returns that.
func ownPanics(err error) (panics []error) {
	switch e := err.(type) {
	case *forkjoin.PanicError:
		return []error{e}
	case interface{ Unwrap() error }:
		return ownPanics(e.Unwrap())
	case interface{ Unwrap() []error }:
		parts := e.Unwrap()
		if parts[0] == context.Canceled && strings.HasPrefix(err.Error(), parts[0].Error()+": ") {
			return nil
		}
		for _, part := range parts {
			panics = append(panics, ownPanics(part)...)
		}
	}
	return panics
}

// any includes a promise that a goroutine resolves, since a wait for Any runs none
// of its inputs and the detector cannot see through it.
func (g *generator) any(at place) step {
	find, u, after := g.inputs(at), g.detach(at, "Any").unit, g.moment()
	then := g.offer(at, u)
	return func(f *frame) {
		ins := find()
		promise, fallback := forkjoin.NewPromise[int]()
		f.p.later(after, func() { promise.Resolve(u.id) })
		then(f, &typedFuture[int]{forkjoin.Any(append(ins.futures(), fallback)...), u, func(v int, err error) {
			gave := func(in *typedFuture[int]) bool {
				if !testenv.Settled(in) {
					return false
				}
				got, err := in.Get(context.Background())
				return got == v && err == nil
			}
			if err != nil || v != u.id && !slices.ContainsFunc(ins, gave) {
				u.p.errorf("%v gave %d and %v, which is not the success of any input", u, v, err)
			}
		}})
	}
}

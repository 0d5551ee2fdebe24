package chaos

import (
	"context"
	"slices"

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
			var wantErr error
			for _, in := range slices.Backward(ins) {
				if !testenv.Settled(in) {
					u.p.errorf("%v settled before its input %v", u, in.u)
					return
				}
				v, err := in.Get(context.Background())
				if want = slices.Insert(want, 0, v); err != nil {
					wantErr = err
				}
			}
			if err != wantErr || err == nil && !slices.Equal(values, want) {
				u.p.errorf("%v gave %v and %v, want %v and %v", u, values, err, want, wantErr)
			}
		}})
	}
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

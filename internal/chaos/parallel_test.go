package chaos

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
)

func parallelMoves() []move {
	return []move{
		{"loop", 3, mayCall, (*generator).loop},
		{"MapSeq", 1, mayCall, (*generator).mapSeq},
		{"sort", 1, mayCall, (*generator).sort},
	}
}

// iterations are those of a parallel call. A few of them are units.
type iterations struct {
	call   *unit
	units  map[int]*unit
	visits []int
}

func (g *generator) iterations(at place, sizes ...int) *iterations {
	n := pick(g, sizes...)
	it := &iterations{at.unit, make(map[int]*unit), make([]int, n)}
	at.task = false
	for _, i := range g.Perm(n)[:min(n, g.IntN(4))] {
		g.notef(2*at.depth-1, "iteration %d of %d", i, n)
		it.units[i] = g.fill(g.nest(at, "iteration"))
		it.units[i].fatal = at.unit.fatal
	}
	return it
}

func (it *iterations) visit(ctx context.Context, i int) int {
	it.visits[i]++
	if u := it.units[i]; u != nil {
		u.job(ctx)
	}
	return i
}

// end checks the iterations of a call that returned err, and was right unless
// it failed.
func (it *iterations) end(err error, right bool) {
	u := it.call
	u.p.vet(u, err)
	u.succeeded.Store(err == nil)
	if err == nil && !right {
		u.p.errorf("%v gave a wrong result", u)
	}
	for i, times := range it.visits {
		if times > 1 || times == 0 && err == nil {
			u.p.errorf("iteration %d of %v ran %d times, and the call returned %v", i, u, times, err)
		}
	}
}

func (g *generator) loop(at place) step {
	form := pick(g, "For", "Range", "Map", "Filter", "Reduce", "IndexFunc")
	pool, makeCtx := g.poolContext(at)
	it := g.iterations(rooted(g.nest(at, form), pool), 0, 1, 2, 5, 40, 300)
	return func(f *frame) {
		defer it.call.seal()
		ctx, n := makeCtx(f), len(it.visits)
		in := testenv.UpTo(n)
		out, err := in, error(nil)
		visitAll := func(s []int) []int {
			for _, i := range s {
				it.visit(ctx, i)
			}
			return s
		}
		switch form {
		case "For":
			err = parallel.For(ctx, n, func(i int) error { return testenv.ErrOf(it.visit(ctx, i), nil) })
		case "Range":
			err = parallel.Range(ctx, n, func(lo, hi int) error { return testenv.ErrOf(visitAll(in[lo:hi]), nil) })
		case "Map":
			out, err = parallel.Map(ctx, in, func(i int) (int, error) { return it.visit(ctx, i), nil })
		case "Filter":
			out, err = parallel.Filter(ctx, in, func(i int) bool { return it.visit(ctx, i) >= 0 })
		case "Reduce":
			out, err = parallel.Reduce(ctx, in, visitAll, func(a, b []int) []int { return slices.Concat(a, b) })
		case "IndexFunc":
			var i int
			if i, err = parallel.IndexFunc(ctx, in, func(i int) bool { return it.visit(ctx, i) == n-1 }); i != n-1 {
				out = []int{none}
			}
		}
		it.end(err, slices.Equal(out, in))
	}
}

// mapSeq's function waits for nothing: to the library its calls are detached.
func (g *generator) mapSeq(at place) step {
	_, makeCtx := g.poolContext(at)
	inner := g.nest(at, "MapSeq")
	inner.unit.root, inner.local, inner.held, inner.executor = nil, true, 0, none
	it := g.iterations(inner, 0, 1, 5, 40)
	stop := pick(g, none, g.IntN(10))
	return func(f *frame) {
		// Goexit in the consumer leaves nothing running either.
		defer it.call.seal()
		ctx, in := makeCtx(f), testenv.UpTo(len(it.visits))
		next, last := 0, error(nil)
		for v, err := range parallel.MapSeq(ctx, slices.Values(in), func(i int) (int, error) { return it.visit(ctx, i), nil }) {
			if last != nil || err == nil && v != next {
				f.p.errorf("%v yielded %d as result %d, after the error %v", it.call, v, next, last)
			}
			if last = err; next == stop {
				return
			}
			next++
		}
		it.end(last, next == len(in))
	}
}

func (g *generator) sort(at place) step {
	form, n, seed := pick(g, "Sort", "SortFunc", "SortStableFunc"), pick(g, 10, 1200, 5000), g.Uint64()
	g.detailf(at, "%s of %d", form, n)
	_, ctx := g.poolContext(at)
	poison := none
	if g.p.faults && g.oneIn(3) {
		poison = g.IntN(n)
	}
	compare := func(a, b int) int {
		if a == poison && b == poison+1 {
			panic(errInjected)
		}
		return cmp.Compare(a, b)
	}
	return func(f *frame) {
		s := rand.New(rand.NewPCG(seed, 0)).Perm(n)
		var err error
		switch form {
		case "Sort":
			err = parallel.Sort(ctx(f), s)
		case "SortFunc":
			err = parallel.SortFunc(ctx(f), s, compare)
		case "SortStableFunc":
			err = parallel.SortStableFunc(ctx(f), s, compare)
		}
		if f.p.vet(f.unit, err); err != nil {
			slices.Sort(s)
		}
		if !slices.Equal(s, testenv.UpTo(n)) {
			f.p.errorf("%s in %v lost or misplaced elements, and returned %v", form, f.unit, err)
		}
	}
}

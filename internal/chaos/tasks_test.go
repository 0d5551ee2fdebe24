package chaos

import (
	"runtime"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func taskMoves() []move {
	return []move{
		{"work", 4, anywhere, (*generator).work},
		{"split", 12, inTask, (*generator).split},
		{"tree", 4, inTask, (*generator).tree},
		{"Fork", 16, inTask, (*generator).fork},
		{"Go", 6, inTask, (*generator).goFork},
		{"Wait", 2, inTask, (*generator).wait},
		{"SetName", 1, inTask, (*generator).setName},
		{"lock", 2, func(_ *generator, at place) bool { return at.task && !at.local }, (*generator).lock},
		{"Blocking", 1, anywhere, (*generator).blocking},
		{"Run", 7, mayCall, (*generator).run},
		{"Async", 3, mayCall, (*generator).async},
		{"goroutine", 1, free, (*generator).goroutine},
	}
}

func (g *generator) work(place) step {
	if g.oneIn(3) {
		return func(*frame) { runtime.Gosched() }
	}
	d := g.moment() / 2
	return func(*frame) {
		for start := time.Now(); time.Since(start) < d; {
		}
	}
}

func branchValue(t *forkjoin.Task, u *unit) int {
	v, _ := u.task(t)
	return v
}

func branch(t *forkjoin.Task, u *unit) { u.task(t) }

func (g *generator) split(at place) step {
	form, n := pick(g, "Split", "SplitDo", "Both", "Do"), 2
	if form == "Do" {
		n = g.IntN(6)
	}
	us := make([]*unit, n)
	for i := range us {
		us[i] = g.fill(g.nest(at, form))
	}
	return func(f *frame) {
		var fns []func(*forkjoin.Task)
		var values []int
		for _, u := range us {
			defer u.seal()
			fns, values = append(fns, func(t *forkjoin.Task) { branch(t, u) }), append(values, u.id)
		}
		switch form {
		case "Split":
			values[0], values[1] = forkjoin.Split(f.t, branchValue, us[0], us[1])
		case "SplitDo":
			forkjoin.SplitDo(f.t, branch, us[0], us[1])
		case "Both":
			values[0], values[1] = forkjoin.Both(f.t,
				func(t *forkjoin.Task) int { return branchValue(t, us[0]) },
				func(t *forkjoin.Task) int { return branchValue(t, us[1]) })
		case "Do":
			forkjoin.Do(f.t, fns...)
		}
		for i, u := range us {
			u.mustHaveRun(values[i])
		}
	}
}

// tree makes many splits with nothing between them, as a real recursion does,
// so that frames stay private and are reused. One leaf is a unit.
func (g *generator) tree(at place) step {
	n := pick(g, 4, 30, 300)
	special := g.IntN(n)
	g.detailf(at, "%d leaves", n)
	u := g.fill(g.nest(at, "leaf"))
	return func(f *frame) {
		defer u.seal()
		visits := make([]int, n)
		var walk func(*forkjoin.Task, [2]int) int
		walk = func(t *forkjoin.Task, r [2]int) int {
			lo, hi := r[0], r[1]
			if mid := (lo + hi) / 2; mid > lo {
				a, b := forkjoin.Split(t, walk, [2]int{lo, mid}, [2]int{mid, hi})
				return a + b
			}
			if visits[lo]++; lo == special {
				u.task(t)
			}
			return lo
		}
		if sum := walk(f.t, [2]int{0, n}); sum != n*(n-1)/2 {
			f.p.errorf("the leaves of a tree of %d in %v add up to %d", n, f.unit, sum)
		}
		for i, times := range visits {
			if times != 1 {
				f.p.errorf("leaf %d of a tree in %v ran %d times", i, f.unit, times)
			}
		}
	}
}

func (g *generator) forked(at place, kind string) *unit {
	u := g.fillFallible(g.nest(at, kind))
	u.fatal = true
	return u
}

func (f *frame) owe(u *unit) {
	u.owed.Store(true)
	f.forks = append(f.forks, u)
}

func (g *generator) fork(at place) step {
	u := g.forked(at, "Fork")
	then := g.offer(at, u)
	return func(f *frame) {
		f.owe(u)
		then(f, futureOf(u, forkjoin.Fork(f.t, u.task)))
	}
}

func (g *generator) goFork(at place) step {
	u := g.forked(at, "Go")
	return func(f *frame) {
		f.owe(u)
		f.t.Go(u.taskWithoutValue)
	}
}

func (g *generator) wait(place) step {
	return func(f *frame) {
		f.p.vet(f.unit, f.t.Wait())
		for _, u := range f.forks {
			u.seal()
		}
	}
}

func (g *generator) setName(place) step {
	return func(f *frame) { f.t.SetName(f.String()) }
}

// lock holds a mutex that every such task wants, across a split. It hangs if a
// waiter ever runs one of those tasks on its own stack.
func (g *generator) lock(at place) step {
	at.local = true
	split := g.split(at)
	return func(f *frame) {
		f.p.shared.Lock()
		defer f.p.shared.Unlock()
		split(f)
	}
}

func (g *generator) blocking(at place) step {
	d := g.moment()
	at.task = false
	at.depth++
	steps := g.steps(at)
	return func(f *frame) {
		inner := &frame{unit: f.unit, ctx: f.context()}
		forkjoin.Blocking(func() {
			pause(d)
			inner.do(steps)
		})
	}
}

// rootAt fills in the new unit at at as the root of a run on pool.
func (g *generator) rootAt(at place, pool int) *unit {
	at.task = true
	return g.fillFallible(rooted(at, pool))
}

func (g *generator) run(at place) step {
	pool, ctx := g.poolContext(at)
	u, method := g.rootAt(g.nest(at, "Run"), pool), g.oneIn(3)
	return func(f *frame) {
		defer u.seal()
		v, err := u.id, error(nil)
		if method {
			err = f.p.pools[pool].Do(ctx(f), u.taskWithoutValue)
		} else {
			v, err = forkjoin.Run(ctx(f), nil, u.task)
		}
		u.result(v, err)
	}
}

// result checks what the library gave as the outcome of u.
func (u *unit) result(v int, err error) {
	u.seal()
	if u.p.vet(u, err); err != nil {
		return
	}
	u.mustHaveRun(v)
	u.succeeded.Store(true)
	if u.err != nil {
		u.p.errorf("%v succeeded, though it returned an error", u)
	}
}

func (g *generator) async(at place) step {
	pool, ctx := g.poolContext(at)
	u := g.rootAt(g.detach(at, "Async"), pool)
	then := g.offer(at, u)
	return func(f *frame) { then(f, futureOf(u, forkjoin.Async(ctx(f), nil, u.task))) }
}

// goroutine hands a context to a goroutine that is not a task. Its run may be
// over by the time it is used, so only a program with faults lets it end.
func (g *generator) goroutine(at place) step {
	ctx := g.context(at, g.p.faults)
	at = g.detach(at, "goroutine")
	at.plain = true
	u := g.fill(at)
	return func(f *frame) {
		ctx := ctx(f)
		f.p.later(0, func() { u.job(ctx) })
	}
}

package chaos

import (
	"context"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// These moves block workers behind the library's back, on resources that all the
// program's callers share, while the holder of a resource needs the same pools.
//
// With a goroutine for each call such a program would finish. A holder waits
// only for the calls that it makes meanwhile, and it and those calls take only
// resources of a higher rank, so the holder of the highest can always go on.

func sharingMoves() []move {
	contends := func(g *generator, at place) bool {
		return mayCall(g, at) && at.held < len(g.p.resources) && g.contenders > 0
	}
	return []move{
		{"hold", 10, contends, (*generator).hold},
		{"crowd", 10, contends, (*generator).crowd},
		{"own chain", 3, func(_ *generator, at place) bool { return at.held > 0 }, (*generator).ownChain},
		{"sleep", 1, func(g *generator, _ place) bool { return g.p.shares }, (*generator).sleep},
	}
}

// maxContenders bounds the steps of a program that take a resource. Each may
// block a thread that was added for a queued run, which doubles the pool's delay
// before it adds the next.
const maxContenders = 8

// A resource is a lock, or a value that its first user computes.
type resource struct {
	kind   string
	lock   func() (unlock func())
	filler *unit // computes the value; made at the first mention
	value  func() int
}

func (g *generator) addResource() {
	r := &resource{kind: pick(g, "Mutex", "RWMutex", "channel", "OnceValue", "OnceValue")}
	if g.p.faults && r.kind == "OnceValue" {
		r.kind = "Mutex" // a Goexit in the filler would make every later user panic
	}
	switch r.kind {
	case "Mutex":
		var mu sync.Mutex
		r.lock = func() func() { mu.Lock(); return mu.Unlock }
	case "RWMutex":
		var mu sync.RWMutex
		r.lock = func() func() {
			if g.p.events.Load()%2 == 0 {
				mu.RLock()
				return mu.RUnlock
			}
			mu.Lock()
			return mu.Unlock
		}
	case "channel":
		token := make(chan struct{}, 1)
		r.lock = func() func() { token <- struct{}{}; return func() { <-token } }
	case "OnceValue":
		r.value = sync.OnceValue(func() int {
			v, _ := r.filler.job(context.Background())
			return v
		})
	}
	g.p.resources = append(g.p.resources, r)
	g.notef(0, "resource %d: %s", len(g.p.resources), r.kind)
}

// resource chooses one that may be taken at at, and returns its rank too.
func (g *generator) resource(at place) (*resource, int) {
	g.contenders--
	rank := at.held + 1 + g.IntN(len(g.p.resources)-at.held)
	r := g.p.resources[rank-1]
	g.detailf(at, "resource %d", rank)
	if r.value != nil && r.filler == nil {
		inner := g.detach(place{depth: at.depth}, "filler")
		r.filler = inner.unit
		r.filler.steps = g.section(inner, rank)
	}
	return r, rank
}

// section returns the steps of one who holds a resource: a sleep, in which
// others come to want it, then a call, and then whatever a holder may do.
func (g *generator) section(at place, rank int) []step {
	at.local, at.held, at.executor = true, rank, none
	at.depth++
	call := pick(g, g.run, g.async, g.loop, g.mapSeq, g.ownChain)
	return append([]step{g.sleep(at), call(at)}, g.steps(at)...)
}

// use takes r and runs the steps, or reads r if it is a value.
func (r *resource) use(f *frame, steps []step) {
	if r.value != nil {
		r.filler.mustHaveRun(r.value())
		return
	}
	defer r.lock()()
	f.do(steps)
}

func (g *generator) hold(at place) step {
	r, rank := g.resource(at)
	var steps []step
	if r.value == nil {
		steps = g.section(at, rank)
	}
	return func(f *frame) { r.use(f, steps) }
}

// crowd runs a loop whose every iteration wants a resource, and so blocks all
// the workers of a pool for as long as someone else has it.
func (g *generator) crowd(at place) step {
	r, _ := g.resource(at)
	pool, ctx := g.poolContext(at)
	it := g.iterations(rooted(g.nest(at, "crowd"), pool), 0)
	it.visits = make([]int, 20)
	return func(f *frame) {
		defer it.call.seal()
		it.end(parallel.For(ctx(f), len(it.visits), func(i int) error {
			r.use(f, nil)
			it.visits[i]++
			return nil
		}), true)
	}
}

// ownChain waits for a stage whose input is a detached run of its own, at times
// on a channel, where the pool cannot know that anybody waits.
func (g *generator) ownChain(at place) step {
	pool, ctx := g.poolContext(at)
	source := g.rootAt(g.detach(at, "Async"), pool)
	g.p.futures = append(g.p.futures, source)
	stage, unseen := g.fillFallible(rooted(g.detach(at, "stage"), pool)), g.oneIn(2)
	then := g.offer(at, stage)
	return func(f *frame) {
		ctx := ctx(f)
		in := futureOf(source, forkjoin.Async(ctx, nil, source.task))
		source.observed.Store(true)
		source.published.Store(in)
		out := in.then(ctx, nil, stage.job)
		if unseen {
			<-out.Done()
		}
		then(f, futureOf(stage, out))
	}
}

func (g *generator) sleep(place) step {
	d := pick(g, g.moment(), time.Millisecond)
	return func(*frame) { time.Sleep(d) }
}

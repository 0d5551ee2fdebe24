package progress

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

var programs = flag.Int("programs", 24, "how many random programs to run in each way")

// A program is written as one history, in which each step can be taken once those before it
// have been. Every channel and every lock that is held for long serves one meeting, so the
// order of the steps decides nothing, and the program finishes under any fair scheduler.
type program struct {
	*rand.Rand
	locks bool // a wait for one would stop a bubble's clock

	live  []*actor // those that may take the next step
	ended []*actor
	steps int64

	taken atomic.Int64
	mu    sync.Mutex // held briefly, by anyone
}

// An actor is a task, or the goroutine that stands for it.
type actor struct {
	id       int
	steps    []func(*scene)
	parent   *actor // nil unless that waits for it
	nested   bool   // its parent does nothing meanwhile
	children int    // those that have not ended
	held     []loan

	started chan struct{} // closed once future is set
	future  *future
}

// A loan is a lock that one actor holds, and another wants next.
type loan struct {
	mu   *sync.Mutex
	next *actor
}

// A scene is where an actor runs. w is nil among goroutines.
type scene struct {
	t   *testing.T
	ctx context.Context
	w   *task
}

func newProgram(seed int, locks bool) (p *program, root *actor) {
	p = &program{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), locks: locks}
	root = &actor{}
	p.live = []*actor{root}
	moves := []func(*actor){p.start, p.start, p.start, p.send, p.send, p.meet, p.lock, p.unlock, p.join, p.join, p.dawdle, p.end, p.end}
	for range 20 + p.IntN(100) {
		moves[p.IntN(len(moves))](p.anyone())
	}
	for len(p.live) > 1 || root.children > 0 {
		p.end(p.anyone())
	}
	for len(root.held) > 0 {
		p.unlock(root)
	}
	return p, root
}

func (p *program) anyone() *actor { return p.live[p.IntN(len(p.live))] }

func (p *program) add(a *actor, step func(*scene)) {
	p.steps++
	a.steps = append(a.steps, func(s *scene) { step(s); p.taken.Add(1) })
}

// wait adds a step that blocks, and now and then says so.
func (p *program) wait(a *actor, block func()) {
	if p.IntN(4) == 0 {
		p.add(a, func(*scene) { forkjoin.Blocking(block) })
	} else {
		p.add(a, func(*scene) { block() })
	}
}

func (a *actor) play(s *scene) (int, error) {
	for _, step := range a.steps {
		step(s)
	}
	return a.id, nil
}

func (p *program) start(a *actor) {
	const fork, detached, stage, nested = 0, 1, 2, 3
	how := []int{fork, fork, fork, fork, detached, detached, stage, nested}[p.IntN(8)]
	b := &actor{id: int(p.steps) + 1, started: make(chan struct{})}
	p.live = append(p.live, b)
	if how == fork || how == nested {
		b.parent = a
		a.children++
	}
	if b.nested = how == nested; b.nested {
		p.pause(a)
	}
	p.add(a, func(s *scene) {
		defer close(b.started)
		play := func(w *task) (int, error) { return b.play(&scene{s.t, s.ctx, w}) }
		promise, f := forkjoin.NewPromise[int]()
		switch b.future = f; {
		case s.w == nil:
			go func() { play(nil); promise.Resolve(b.id) }()
			if b.nested {
				<-f.Done()
			}
		case how == fork:
			b.future = forkjoin.Fork(s.w, play)
		case how == detached:
			b.future = forkjoin.Async(s.ctx, nil, play)
		case how == stage:
			b.future = forkjoin.Then(s.ctx, f, func(ctx context.Context, _ int) (int, error) { return forkjoin.Run(ctx, nil, play) })
			promise.Resolve(0)
		default:
			id, err := forkjoin.Run(s.w.Context(), nil, play)
			assert.NoError(s.t, err)
			promise.Resolve(id)
		}
	})
}

func (p *program) pause(a *actor) {
	p.live = slices.DeleteFunc(p.live, func(b *actor) bool { return a == b })
}

// end ends a, unless it is the root or has something to wait for.
func (p *program) end(a *actor) {
	for len(a.held) > 0 {
		p.unlock(a)
	}
	if a.id == 0 || a.children > 0 {
		return
	}
	p.pause(a)
	p.ended = append(p.ended, a)
	if a.parent != nil {
		if a.parent.children--; a.nested {
			p.live = append(p.live, a.parent)
		}
	}
}

func (p *program) send(a *actor) {
	if b := p.anyone(); b != a {
		p.pass(a, b)
	}
}

func (p *program) pass(from, to *actor) {
	c := make(chan int, p.IntN(2))
	p.wait(from, func() { c <- 1 })
	p.wait(to, func() { <-c })
}

func (p *program) meet(*actor) {
	some := p.Perm(len(p.live))[:1+p.IntN(len(p.live))]
	wait := barrier(len(some))
	for _, i := range some {
		p.wait(p.live[i], wait)
	}
}

// lock has a take a lock, and then tell the actor that is to want it.
func (p *program) lock(a *actor) {
	if b := p.anyone(); b != a && p.locks {
		mu := new(sync.Mutex)
		p.add(a, func(*scene) { mu.Lock() })
		p.pass(a, b)
		a.held = append(a.held, loan{mu, b})
	}
}

func (p *program) unlock(a *actor) {
	if len(a.held) == 0 {
		return
	}
	l := a.held[0]
	a.held = a.held[1:]
	p.add(a, func(*scene) { l.mu.Unlock() })
	if slices.Contains(p.live, l.next) {
		p.wait(l.next, l.mu.Lock)
	}
}

func (p *program) dawdle(a *actor) {
	d := time.Duration(p.IntN(300)) * time.Microsecond
	p.wait(a, []func(){
		func() { time.Sleep(d) },
		func() { p.mu.Lock(); defer p.mu.Unlock(); runtime.Gosched() },
	}[p.IntN(2)])
}

func (p *program) join(a *actor) {
	if len(p.ended) == 0 {
		return
	}
	b, how := p.ended[max(p.IntN(len(p.ended)), p.IntN(len(p.ended)))], joins[p.IntN(len(joins))]
	p.add(a, func(s *scene) {
		<-b.started
		join := how
		if s.w == nil {
			join = joins[0]
		}
		id, err := join(s, b.future)
		assert.NoError(s.t, err)
		assert.Equal(s.t, b.id, id)
	})
}

var joins = []func(*scene, *future) (int, error){
	func(_ *scene, f *future) (int, error) { <-f.Done(); return f.Get(bg) },
	func(s *scene, f *future) (int, error) { return f.Join(s.w) },
	func(s *scene, f *future) (int, error) { return f.Get(s.w.Context()) },
	func(_ *scene, f *future) (int, error) { return f.Get(bg) },
	func(s *scene, f *future) (int, error) {
		ctx, cancel := context.WithCancel(bg)
		defer cancel()
		return f.Get(ctx)
	},
	func(s *scene, f *future) (int, error) { return forkjoin.Any(f).Join(s.w) },
	func(s *scene, f *future) (int, error) { forkjoin.All(f, f).Join(s.w); return f.Get(bg) },
	func(s *scene, f *future) (int, error) { return forkjoin.Then(s.ctx, f, same).Join(s.w) },
	func(_ *scene, f *future) (int, error) {
		for range forkjoin.Completed(bg, f) {
		}
		return f.Get(bg)
	},
	func(_ *scene, f *future) (id int, err error) {
		var relay sync.WaitGroup
		relay.Go(func() { id, err = f.Get(bg) })
		relay.Wait()
		return id, err
	},
}

// try runs a program on the pool of ctx, or with goroutines if that is nil.
func try(t *testing.T, ctx context.Context, seed int, locks bool) {
	p, root := newProgram(seed, locks)
	if ctx == nil {
		root.play(&scene{t: t})
	} else {
		run(t, ctx, func(w *task) { root.play(&scene{t, ctx, w}) })
	}
	for _, a := range p.ended {
		<-a.started
		<-a.future.Done()
	}
	assert.Equal(t, p.steps, p.taken.Load(), "steps taken under seed %d", seed)
}

// tryAll runs the programs, width at a time.
func tryAll(t *testing.T, ctx context.Context, from, n, width int) {
	var all sync.WaitGroup
	for first := range width {
		all.Go(func() {
			for seed := from + first; seed < from+n; seed += width {
				promptlyAs(fmt.Sprint(t.Name(), ", under seed ", seed), func() { try(t, ctx, seed, true) })
			}
		})
	}
	all.Wait()
}

func TestRandomProgramsThatFinishWithGoroutinesFinish(t *testing.T) {
	n := *programs
	if testenv.Full() {
		n *= 20
	}
	t.Run("goroutines", func(t *testing.T) { tryAll(t, nil, 0, n, 8) })
	t.Run("one at a time", func(t *testing.T) { tryAll(t, bg, 0, n/4, 1) })
	t.Run("side by side", func(t *testing.T) { tryAll(t, bg, 0, n, 8) })
	t.Run("other pools", func(t *testing.T) {
		eachThreads(t, func(t *testing.T, threads forkjoin.Threads) {
			tryAll(t, on(t, forkjoin.Config{Threads: threads}), procs()*n/8, n/8, 3)
		})
	})
	// A bubble's clock makes light of doubling delays.
	t.Run("bubbles", func(t *testing.T) {
		for seed := range n {
			synctest.Test(t, func(t *testing.T) {
				try(t, bg, seed, false)
				try(t, on(t, []forkjoin.Config{{Workers: 1}, {Workers: 2, Threads: hooked}, {Workers: 3, Threads: unlocked}, {MaxSpares: 200}}[seed%4]), seed, false)
			})
		}
	})
}

package chaos

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// Every program must finish, so the generator keeps to these rules:
//
//   - A task waits only where the deadlock detector can see, or for a promise
//     that a plain goroutine is sure to settle.
//   - Nothing but the test waits for a plain goroutine, so that may wait for
//     anything, and close anything.
//   - A task that holds the shared mutex waits only for its descendants.
//   - With no thread budget left, no pool has hooks or Pin. Only its own threads
//     may run such a pool's tasks, and it could not start one.
//   - One who holds a resource keeps to the rules in sharing_test.go. Such a
//     program's pools have spares and threads to add, since those limits bind.

// A move is a kind of step.
type move struct {
	name   string
	weight int
	fits   func(*generator, place) bool
	make   func(*generator, place) step
}

// moves lists every move. It is a function because the moves refer to it.
func moves() []move {
	return slices.Concat(taskMoves(), faultMoves(), futureMoves(), parallelMoves(), executorMoves(), sharingMoves())
}

// A place is what the generator knows of the function that it is filling in.
type place struct {
	unit     *unit
	depth    int
	task     bool // it has a *Task
	plain    bool // it is on a goroutine of the program's own, and in no task
	local    bool // it may wait only for its descendants, and if it holds a resource for calls of its own
	held     int  // the highest rank among the resources held by it or by one who waits for it, or 0
	pool     int  // that it runs on, or none
	executor int  // that it runs on, or none
}

const none = -1

func anywhere(*generator, place) bool    { return true }
func inTask(_ *generator, at place) bool { return at.task }
func free(_ *generator, at place) bool   { return !at.local }

// mayCall reports whether a function may start a run and wait for it.
func mayCall(_ *generator, at place) bool { return !at.local || at.held > 0 }

type generator struct {
	*rand.Rand
	p          *program
	moves      []move
	budget     int // steps still to make
	contenders int // steps that may still take a resource
}

const maxDepth = 7

func generate(seed uint64) *program {
	p := &program{seed: seed, made: make(map[string]*atomic.Int64)}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), p: p}
	p.traits = traits{faults: g.oneIn(2), closes: g.oneIn(4), cycles: g.oneIn(3), tangled: g.oneIn(3), noBudget: g.oneIn(8)}
	p.closeSoon = p.closes && g.oneIn(2)
	p.shares = !p.noBudget && g.oneIn(3)
	g.notef(0, "%+v", p.traits)
	for range pick(g, 1, 1, 2, 3) {
		g.addPool()
	}
	for range pick(g, 0, 1, 1, 2) {
		g.addExecutor()
	}
	callers := 1 + g.IntN(4)
	if p.shares {
		callers++
		for range pick(g, 1, 1, 2, 3) {
			g.addResource()
		}
	}

	// A program that leaves out many moves repeats the others, and so gets to
	// states that an even mixture seldom would (swarm testing: Groce et al., 2012).
	leaveOut := pick(g, 0, 0.3, 0.6)
	for _, m := range moves() {
		if m.name == "work" || m.name == "Run" || g.Float64() >= leaveOut {
			g.moves = append(g.moves, slices.Repeat([]move{m}, m.weight)...)
			p.made[m.name] = new(atomic.Int64)
		}
	}

	size := pick(g, 8, 25, 80)
	for i := range callers {
		g.contenders = maxContenders*(i+1)/callers - maxContenders*i/callers
		at := g.detach(place{}, "caller")
		at.plain = true
		for g.budget = size; g.budget > 0; {
			at.unit.steps = append(at.unit.steps, g.steps(at)...)
		}
		p.callers = append(p.callers, at.unit)
	}
	return p
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// moment returns a short time.
func (g *generator) moment() time.Duration {
	return pick[time.Duration](g, 0, 1, 10, 50, 200) * time.Microsecond
}

// notef adds a line to the program's outline.
func (g *generator) notef(depth int, format string, args ...any) {
	fmt.Fprintf(&g.p.outline, "%s%s\n", strings.Repeat("  ", depth), fmt.Sprintf(format, args...))
}

// detailf adds to the outline of the move being made.
func (g *generator) detailf(at place, format string, args ...any) {
	g.notef(2*at.depth, "("+format+")", args...)
}

func (g *generator) addPool() {
	cfg := forkjoin.Config{
		Name:      fmt.Sprint(groupPrefix, "p", len(g.p.poolCfgs)),
		Workers:   pick(g, 1, 1, 2, 2, 3, 8),
		MaxSpares: pick(g, -1, -1, 1, 0),
		Threads:   g.threads(),
		Logger:    slog.New(vetter{g.p}),
	}
	if g.p.shares {
		cfg.MaxSpares = 0
	}
	g.notef(0, "%s: Workers %d, MaxSpares %d, %+v", cfg.Name, cfg.Workers, cfg.MaxSpares, cfg.Threads)
	g.p.poolCfgs = append(g.p.poolCfgs, cfg)
}

func (g *generator) threads() forkjoin.Threads {
	th := forkjoin.Threads{Unlocked: g.oneIn(3)}
	if g.p.noBudget {
		return th
	}
	th.Pin = g.oneIn(10) && !th.Unlocked && runtime.GOOS == "linux"
	if g.oneIn(5) {
		th.OnStart = func(int) { g.p.hooks.Add(1) }
		th.OnStop = func(int) { g.p.hooks.Add(-1) }
	}
	return th
}

// nest returns the place of a new unit that is part of the one at at.
func (g *generator) nest(at place, kind string) place {
	u := &unit{p: g.p, id: len(g.p.units) + 1, kind: kind, parent: at.unit}
	if at.unit != nil {
		u.root = at.unit.root
	}
	g.p.units = append(g.p.units, u)
	g.notef(2*at.depth, "%v:", u)
	at.unit, at.plain = u, false
	at.depth++
	return at
}

// detach returns the place of a new unit that the one at at does not wait for,
// unless it holds a resource.
func (g *generator) detach(at place, kind string) place {
	return g.nest(place{depth: at.depth, local: at.held > 0, held: at.held, pool: none, executor: none}, kind)
}

// rooted makes the new unit at at the root of a run on the given pool.
func rooted(at place, pool int) place {
	at.unit.root, at.unit.fatal = at.unit, true
	at.pool, at.executor = pool, none
	return at
}

// fill gives the unit at at its steps, and returns it.
func (g *generator) fill(at place) *unit {
	at.unit.steps = g.steps(at)
	return at.unit
}

// fillFallible is fill for a function that can return an error.
func (g *generator) fillFallible(at place) *unit {
	u := g.fill(at)
	if g.p.faults && g.oneIn(12) {
		u.err = errInjected
		g.notef(2*at.depth-1, "return an error")
	}
	return u
}

func (g *generator) steps(at place) (steps []step) {
	for n := g.IntN(max(7-at.depth, 3)); n > 0 && g.budget > 0 && at.depth < maxDepth; {
		m := pick(g, g.moves...)
		if !m.fits(g, at) {
			continue
		}
		n--
		g.budget--
		g.notef(2*at.depth-1, "%s", m.name)
		s, made := m.make(g, at), g.p.made[m.name]
		if slices.Contains(strings.Split(*without, ","), m.name) {
			continue
		}
		steps = append(steps, func(f *frame) {
			made.Add(1)
			s(f)
		})
	}
	return steps
}

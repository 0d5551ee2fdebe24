package progress

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

var (
	tangles     = flag.Int("tangles", 400, "how many random tangles of waits to run in bubbles")
	firstTangle = flag.Int("tangles.from", 0, "the seed of the first")
)

// A tangle is a program whose tasks wait only for tasks, through every kind of wait, on a few
// small pools and executors. So it must end. A seed decides what each task does, but not the
// order in which they do it.
type tangle struct {
	t         *testing.T
	seed      int
	pools     []*forkjoin.Pool
	executors []*executor.Executor
	memo      *forkjoin.Memo[int, int]

	cyclic   bool // a task may wait for any other
	mayStick bool // so a DeadlockError may be right
	futures  testenv.Journal[*future]
}

// A strand is one task's part in a tangle.
type strand struct {
	*tangle
	*rand.Rand
	own []*future // those that it has made, none of which waits for it unless the tangle is cyclic
}

var errPlanned = errors.New("planned")

func oneOf[T any](s *strand, of ...T) T { return of[s.IntN(len(of))] }

func (g *tangle) strand(seed uint64) *strand {
	return &strand{tangle: g, Rand: rand.New(rand.NewPCG(uint64(g.seed), seed))}
}

func (s *strand) child() *strand { return s.strand(s.Uint64()) }

// moment returns a time that may fall on either side of the monitor's next ticks.
func (s *strand) moment() time.Duration {
	return time.Duration(s.IntN(oneOf(s, 1, 60, 6000))) * time.Microsecond
}

func (s *strand) open() {
	quiet := slog.New(slog.DiscardHandler)
	s.cyclic = s.IntN(2) == 0
	s.mayStick = s.cyclic
	for range oneOf(s, 1, 1, 2, 3) {
		s.pools = append(s.pools, testenv.Start(s.t, forkjoin.New, forkjoin.Config{
			Workers: oneOf(s, 0, 1, 1, 2, 3), MaxSpares: oneOf(s, -1, -1, 0, 1, 2),
			Threads: oneOf(s, forkjoin.Threads{}, unlocked, unlocked, hooked), Logger: quiet,
		}))
	}
	for range s.IntN(4) {
		cfg := executor.Fixed(1 + s.IntN(3))
		switch s.IntN(10) {
		case 0:
			cfg, s.mayStick = executor.Single(), true
		case 1, 2:
			cfg.Queue, cfg.OnFull, s.mayStick = oneOf(s, executor.Handoff(), executor.Bounded(2)), executor.Block, true
			cfg.Max += s.IntN(2)
		case 3:
			cfg.Queue = executor.Stealing()
		case 4:
			cfg.CoreTimeout, cfg.KeepAlive = true, time.Millisecond
		}
		cfg.Threads, cfg.Logger = oneOf(s, unlocked, unlocked, hooked), quiet
		s.executors = append(s.executors, testenv.Start(s.t, executor.New, cfg))
	}
	s.memo = forkjoin.NewMemo(func(w *task, key int) (int, error) {
		s := s.strand(uint64(key))
		if s.cyclic {
			key = 5
		}
		if key > 1 && s.IntN(2) == 0 {
			s.check(testenv.ErrOf(s.memo.GetAll(w, 1+s.IntN(key-1), 1+s.IntN(key-1))))
		}
		return s.wait(s.future(0))
	})
}

// check fails the test if err is a deadlock that cannot be.
func (g *tangle) check(err error) error {
	if !g.mayStick {
		assert.NotErrorIs(g.t, err, forkjoin.ErrDeadlock, "under seed %d", g.seed)
	}
	return err
}

// place returns an executor, or else nil and a context that carries a pool.
func (s *strand) place() (context.Context, *executor.Executor) {
	if i := s.IntN(len(s.pools) + 2*len(s.executors)); i >= len(s.pools) {
		return bg, oneOf(s, s.executors...)
	}
	return forkjoin.WithPool(bg, oneOf(s, s.pools...)), nil
}

func (s *strand) start(fn func(*strand) (int, error)) *future {
	c := s.child()
	ctx, e := s.place()
	if e == nil {
		return forkjoin.Async(ctx, nil, func(*task) (int, error) { return fn(c) })
	}
	f, err := executor.Submit(ctx, e, func(context.Context) (int, error) { return fn(c) })
	if s.check(err) != nil {
		return forkjoin.Any[int]()
	}
	return f
}

func stage[T any](s *strand, f *forkjoin.Future[T]) *future {
	fn := func(context.Context, T) (int, error) { return 0, nil }
	ctx, e := s.place()
	if e == nil {
		return forkjoin.Then(ctx, f, fn)
	}
	return executor.Then(ctx, e, f, fn)
}

func (s *strand) some(depth int) (fs []*future) {
	for range 1 + s.IntN(3) {
		fs = append(fs, s.future(depth))
	}
	return fs
}

// future returns an old future, or a new one that is nested to at most the given depth.
func (s *strand) future(depth int) *future {
	if pick, all := s.Uint64(), s.futures.All(); s.cyclic && pick%4 == 0 && len(all) > 0 {
		return all[pick/4%uint64(min(len(all), oneOf(s, 4, 1000)))]
	}
	if len(s.own) > 0 && s.IntN(6) == 0 {
		return oneOf(s, s.own...)
	}
	f := s.build(depth - 1)
	s.own = append(s.own, f)
	s.futures.Add(f)
	return f
}

func (s *strand) build(depth int) *future {
	if depth < 0 {
		return s.start(func(s *strand) (int, error) {
			time.Sleep(s.moment())
			return 0, oneOf(s, nil, nil, errPlanned)
		})
	}
	switch s.IntN(12) {
	case 0, 1:
		return forkjoin.Any(s.some(depth)...)
	case 2:
		return stage(s, forkjoin.All(s.some(depth)...))
	case 3:
		return stage(s, forkjoin.Any(forkjoin.All(s.some(depth)...), forkjoin.All(s.some(0)...)))
	case 4:
		return forkjoin.Catch(forkjoin.WithPool(bg, oneOf(s, s.pools...)), s.future(depth),
			func(context.Context, error) (int, error) { return 0, nil })
	case 5:
		doomed := stage(s, s.future(depth))
		time.AfterFunc(s.moment(), func() { doomed.Cancel() })
		return forkjoin.Any(doomed, s.future(depth))
	case 6:
		f := s.future(depth)
		return s.start(func(s *strand) (int, error) { return s.wait(f) })
	case 7:
		fs := s.some(depth)
		return s.start(func(s *strand) (int, error) {
			for _, err := range forkjoin.Completed(bg, fs...) {
				s.check(err)
			}
			return 0, nil
		})
	case 8, 9:
		c := s.child()
		return forkjoin.Async(bg, oneOf(s, s.pools...), func(w *task) (int, error) { return c.fork(w, depth) })
	}
	return s.start(func(s *strand) (int, error) { return s.parent(depth) })
}

// fork does what only a pool's task can.
func (s *strand) fork(w *task, depth int) (int, error) {
	var fs []*future
	for range 1 + s.IntN(3) {
		c := s.child()
		fs = append(fs, forkjoin.Fork(w, func(w *task) (int, error) {
			switch c.IntN(4) {
			case 0:
				return c.memo.Get(w, 1+c.IntN(4))
			case 1:
				return forkjoin.Run(w.Context(), oneOf(c, c.pools...), func(*task) (int, error) { return c.parent(depth - 1) })
			}
			return c.parent(depth - 1)
		}))
	}
	if s.IntN(2) == 0 {
		return s.wait(forkjoin.Any(fs...))
	}
	return 0, s.check(testenv.ErrOf(forkjoin.Any(forkjoin.All(fs...)).Join(w)))
}

func (s *strand) parent(depth int) (int, error) {
	time.Sleep(s.moment())
	if s.IntN(3) == 0 {
		return 0, s.check(testenv.ErrOf(forkjoin.All(s.some(depth)...).Get(bg)))
	}
	return s.wait(s.future(depth))
}

// wait may give up a few times before it waits for good, with a context that may end or not.
func (s *strand) wait(f *future) (int, error) {
	for range oneOf(s, 0, 0, 1, 3) {
		brief, cancel := context.WithTimeout(bg, s.moment())
		s.check(testenv.ErrOf(f.Get(brief)))
		cancel()
	}
	ctx, cancel := context.WithCancel(bg)
	defer cancel()
	return 0, s.check(testenv.ErrOf(f.Get(oneOf(s, bg, ctx, ctx))))
}

// interrupt shuts a pool or an executor down, or shrinks an executor.
func (s *strand) interrupt() (int, error) {
	time.Sleep(s.moment())
	switch _, e := s.place(); {
	case e == nil:
		oneOf(s, s.pools...).Close()
	case s.IntN(3) == 0:
		e.Resize(1, 1)
	case s.IntN(2) == 0:
		e.ShutdownNow()
	default:
		e.Close()
	}
	return 0, nil
}

// untangle returns once every future of a tangle has settled. It serves none of them.
func untangle(t *testing.T, seed int) {
	s := (&tangle{t: t, seed: seed}).strand(0)
	s.open()
	for range 1 + s.IntN(4) {
		s.futures.Add(s.start(func(s *strand) (int, error) { return s.parent(3) }))
	}
	switch s.IntN(8) {
	case 0:
		s.interrupt()
	case 1:
		if s.mayStick {
			s.futures.Add(s.start((*strand).interrupt))
		}
	}
	for i := 0; i < s.futures.Len(); i++ {
		f := s.futures.All()[i]
		<-f.Done()
		s.check(testenv.ErrOf(f.Get(bg)))
	}
}

func TestRandomTanglesOfWaitsEnd(t *testing.T) {
	n := testenv.Scaled(*tangles)
	if testenv.Full() {
		n *= 20
	}
	// They run side by side, since the wait graph is the whole process's.
	var all sync.WaitGroup
	each := func(n, width int, try func(name string, seed int)) {
		for first := range width {
			all.Go(func() {
				for seed := *firstTangle + first; seed < *firstTangle+n; seed += width {
					name := fmt.Sprint(t.Name(), ", under seed ", seed)
					promptlyAs(name, func() { try(name, seed) })
				}
			})
		}
	}
	each(n/40, 4, func(_ string, seed int) {
		t.Run("real", func(t *testing.T) { untangle(t, seed) })
	})
	each(n, 2, func(name string, seed int) {
		synctest.Test(t, func(t *testing.T) {
			promptlyAs(name+", in a bubble,", func() { untangle(t, seed) })
			time.Sleep(1000 * time.Hour) // too long for a monitor that goes on ticking
		})
	})
	all.Wait()
}

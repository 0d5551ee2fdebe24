package inspect_test

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

var bg = context.Background()

// A scene is a log, and a gate for tasks to block on until the test ends.
type scene struct {
	*testing.T
	log  testenv.Log
	gate *testenv.Gate
}

func newScene(t *testing.T) *scene { return &scene{T: t, gate: testenv.GateFor(t)} }

func (s *scene) pool(workers, spares int) *forkjoin.Pool {
	return testenv.Start(s.T, forkjoin.New, forkjoin.Config{Workers: workers, MaxSpares: spares, Logger: s.log.Logger()})
}

func (s *scene) executor(cfg executor.Config) *executor.Executor {
	cfg.Logger = s.log.Logger()
	return testenv.Start(s.T, executor.New, cfg)
}

// execute gives a new executor one task for each worker, and one to queue.
func (s *scene) execute(cfg executor.Config, fn func(context.Context)) {
	e := s.executor(cfg)
	for range cfg.Core {
		e.Execute(bg, fn)
	}
	go e.Execute(bg, func(context.Context) {})
}

// run gives a new pool of one worker a run, and one to queue.
func (s *scene) run(fn func(*forkjoin.Task)) {
	p := s.pool(1, -1)
	forkjoin.Async(bg, p, func(t *forkjoin.Task) (int, error) { fn(t); return 0, nil })
	forkjoin.Async(bg, p, func(*forkjoin.Task) (int, error) { return 0, nil })
}

func (s *scene) stuck(context.Context)                 { s.gate.Wait() }
func (s *scene) stuckTask(*forkjoin.Task) (int, error) { s.gate.Wait(); return 0, nil }
func (s *scene) stuckItem(int) error                   { s.gate.Wait(); return nil }

// promise returns a future that only the end of the test settles.
func (s *scene) promise() *forkjoin.Future[int] {
	p, f := forkjoin.NewPromise[int]()
	context.AfterFunc(s.Context(), func() { p.Resolve(0) })
	return f
}

// going sleeps briefly, and reports whether the test is still running.
func (s *scene) going() bool {
	select {
	case <-s.gate.Done():
		return false
	case <-time.After(300 * time.Millisecond):
		return true
	}
}

// The scenes that must give one warning, and what it must name.
var stalls = map[string]struct {
	names string
	play  func(*scene)
}{
	"executor": {`executor=\S+ queued=1 running=.*\.stuck \(.*stall_test.go:\d+\) on 2 workers`, func(s *scene) {
		s.execute(executor.Fixed(2), s.stuck)
	}},
	"submitter held by Block": {`\.stuck `, func(s *scene) {
		s.execute(executor.Config{Core: 1, Queue: executor.Handoff(), OnFull: executor.Block}, s.stuck)
	}},
	"promise": {`stall_test.go`, func(s *scene) {
		s.execute(executor.Fixed(2), func(context.Context) { forkjoin.Any(s.promise()).Get(bg) })
	}},
	"polling": {`stall_test.go`, func(s *scene) {
		s.execute(executor.Fixed(1), func(context.Context) {
			for s.going() {
			}
		})
	}},
	"loop in an executor's task": {`stall_test.go`, func(s *scene) {
		ctx := forkjoin.WithPool(bg, s.pool(1, 0))
		s.execute(executor.Fixed(1), func(context.Context) { parallel.For(ctx, 1, s.stuckItem) })
	}},
	"run": {`pool=\S+ queued=1 running="first in .*stall_test.go`, func(s *scene) {
		s.run(func(t *forkjoin.Task) { t.SetName("first"); s.gate.Wait() })
	}},
	"fork behind a caller": {`stall_test.go`, func(s *scene) {
		go s.pool(1, -1).Do(bg, func(t *forkjoin.Task) error {
			forkjoin.Fork(t, s.stuckTask)
			s.gate.Wait()
			return nil
		})
	}},
	"wait for a blocked fork": {`stuckTask`, func(s *scene) {
		p, stolen := s.pool(2, -1), testenv.NewGate()
		forkjoin.Async(bg, p, func(t *forkjoin.Task) (int, error) {
			f := forkjoin.Fork(t, s.stuckTask)
			stolen.Wait()
			return f.Join(t)
		})
		testenv.Eventually(s.T, "the fork is stolen", func() bool { return p.Stats().Steals > 0 })
		stolen.Open()
		forkjoin.Async(bg, p, s.stuckTask)
		forkjoin.Async(bg, p, s.stuckTask)
	}},
}

// The scenes that must give none.
var calms = map[string]func(*scene){
	"nothing queued": func(s *scene) { s.executor(executor.Fixed(1)).Execute(bg, s.stuck) },
	"slow tasks": func(s *scene) {
		e := s.executor(executor.Fixed(1))
		for range 1000 {
			e.Execute(bg, func(context.Context) { s.going() })
		}
	},
	"wait for another pool's task": func(s *scene) {
		f := forkjoin.Async(bg, s.pool(1, 0), s.stuckTask)
		s.execute(executor.Fixed(2), func(context.Context) { forkjoin.Any(f, s.promise()).Get(bg) })
	},
	"forks run in turn": func(s *scene) {
		s.run(func(t *forkjoin.Task) {
			for range 1000 {
				t.Go(func(*forkjoin.Task) error { s.going(); return nil })
			}
		})
	},
	"branches run in turn": func(s *scene) {
		var halve func(*forkjoin.Task, int)
		halve = func(t *forkjoin.Task, depth int) {
			if depth > 0 {
				forkjoin.SplitDo(t, halve, depth-1, depth-1)
			} else {
				s.going()
			}
		}
		s.run(func(t *forkjoin.Task) { halve(t, 12) })
	},
	"nested runs": func(s *scene) {
		s.run(func(t *forkjoin.Task) {
			for going := true; going; {
				going, _ = forkjoin.Run(t.Context(), nil, func(*forkjoin.Task) (bool, error) { return s.going(), nil })
			}
		})
	},
}

func TestAStallGivesOneWarningThatNamesTheTasks(t *testing.T) {
	for name, c := range stalls {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene(t)
				c.play(s)
				time.Sleep(9900 * time.Millisecond)
				assert.Empty(t, s.log.String())
				time.Sleep(time.Second)
				assert.Regexp(t, c.names, s.log.String())
				time.Sleep(5 * time.Minute)
				assert.Equal(t, 1, s.log.Count("WARN"))
			})
		})
	}
}

func TestWorkThatGetsOnIsNoStall(t *testing.T) {
	for name, play := range calms {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene(t)
				play(s)
				time.Sleep(time.Minute)
				assert.Empty(t, s.log.String())
			})
		})
	}
}

func TestEachStallHasItsOwnWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t)
		e := s.executor(executor.Fixed(1))
		for stalls := range 3 {
			gate := testenv.NewGate()
			e.Execute(bg, func(context.Context) { gate.Wait() })
			time.Sleep(48 * time.Hour) // long enough for the timer to stop
			assert.Equal(t, stalls, s.log.Count("WARN"), "nothing is queued")
			e.Execute(bg, func(context.Context) {})
			time.Sleep(11 * time.Second)
			assert.Equal(t, stalls+1, s.log.Count("WARN"))
			gate.Open()
			synctest.Wait()
		}
	})
}

func TestAddedThreadsThatBlockTooAreTheSameStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t)
		p := s.pool(1, 0)
		for range 100 {
			forkjoin.Async(bg, p, s.stuckTask)
		}
		time.Sleep(time.Hour)
		assert.Equal(t, 1, s.log.Count("WARN"))
	})
}

func TestTheTimerDoesNotHideABubblesDeadlock(t *testing.T) {
	defer func() { assert.ErrorContains(t, recover().(error), "deadlock") }()
	synctest.Test(t, func(t *testing.T) {
		e, _ := executor.New(executor.Config{Core: 1, Threads: forkjoin.Threads{Unlocked: true}})
		e.Execute(bg, func(context.Context) { select {} })
		select {}
	})
}

// Outside a bubble, only the threads' CPU clocks tell. All the scenes share one wait.
func TestStallsInRealTime(t *testing.T) {
	if !testenv.Full() || runtime.GOOS != "linux" {
		t.Skip("takes ten seconds, and needs a thread's CPU clock")
	}
	var stalled, calm []*scene
	for name, c := range stalls {
		if name == "fork behind a caller" {
			continue // it has no thread, so it is known to be blocked only if every goroutine is
		}
		stalled = append(stalled, newScene(t))
		c.play(stalled[len(stalled)-1])
	}
	computing := func(s *scene) {
		s.execute(executor.Fixed(1), func(context.Context) {
			for !testenv.Closed(s.gate.Done()) {
			}
		})
	}
	unlocked := func(s *scene) {
		s.execute(executor.Config{Core: 1, Threads: forkjoin.Threads{Unlocked: true}}, s.stuck)
	}
	for _, play := range slices.AppendSeq([]func(*scene){computing, unlocked}, maps.Values(calms)) {
		calm = append(calm, newScene(t))
		play(calm[len(calm)-1])
	}

	time.Sleep(11 * time.Second)
	for _, s := range stalled {
		testenv.Eventually(t, "the stall is logged", func() bool { return s.log.Len() > 0 })
		assert.Equal(t, 1, s.log.Count("WARN"))
	}
	for _, s := range calm {
		assert.Empty(t, s.log.String())
	}
}

package profile_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	aged struct {
		AgeNanos           time.Duration
		Name, Site, Thread string
	}
	agedGroup struct {
		Name                        string
		Workers                     []aged
		BlockedSubmitters           int
		OldestQueued, OldestBlocked *aged
	}
)

func ages(t *testing.T, name string) agedGroup {
	var s struct{ Pools, Executors []agedGroup }
	require.NoError(t, json.Unmarshal(request("GET", "/?format=json").Body.Bytes(), &s))
	groups := append(s.Pools, s.Executors...)
	return groups[slices.IndexFunc(groups, func(g agedGroup) bool { return g.Name == name })]
}

func TestHandlerShowsHowLongAnExecutorHasBeenStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExecutor(t, "e", executor.Config{Core: 1, Queue: executor.Bounded(1), OnFull: executor.Block})
		gate := testenv.GateFor(t)
		for _, name := range []string{"running", "queued", "held", "held later"} {
			go e.Execute(context.Background(), func(context.Context) { gate.Wait() }, executor.WithName(name))
			time.Sleep(time.Second)
		}
		g := ages(t, "e")
		assert.Equal(t, 2, g.BlockedSubmitters)
		for i, shown := range []*aged{&g.Workers[0], g.OldestQueued, g.OldestBlocked} {
			assert.Equal(t, []string{"running", "queued", "held"}[i], shown.Name)
			assert.Equal(t, time.Duration(4-i)*time.Second, shown.AgeNanos)
			assert.Contains(t, shown.Site, "ages_test.go")
		}
		assert.Regexp(t, `(?s)Oldest queued task.*>queued<.*>3s<.*held by Block.*>held<.*>2s<.*>4s<.*>running<`, page())
	})
}

func TestHandlerShowsTheOldestQueuedRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1, MaxSpares: -1})
		assert.Nil(t, ages(t, "p").OldestQueued)
		forkjoin.Async(context.Background(), p, after(300))
		time.Sleep(2 * time.Second)
		forkjoin.Async(context.Background(), p, namedSleeper)
		time.Sleep(time.Second)
		forkjoin.Async(context.Background(), p, after(0))
		time.Sleep(time.Second)
		g := ages(t, "p")
		assert.Equal(t, 4*time.Second, g.Workers[0].AgeNanos)
		assert.Equal(t, time.Second*2, g.OldestQueued.AgeNanos)
		assert.Contains(t, g.OldestQueued.Site, "namedSleeper")
	})
}

func TestAWorkersAgeIsItsLatestTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = 30 * time.Millisecond
		e := newExecutor(t, "e", executor.Fixed(1))
		for range 100 {
			e.Execute(context.Background(), func(context.Context) { time.Sleep(each) })
		}
		e.Execute(context.Background(), func(context.Context) { time.Sleep(5 * time.Second) })
		time.Sleep(50 * each)
		assert.LessOrEqual(t, ages(t, "e").Workers[0].AgeNanos, 100*time.Millisecond+each)
		time.Sleep(50*each + 2*time.Second)
		assert.InDelta(t, 2.05, ages(t, "e").Workers[0].AgeNanos.Seconds(), 0.051)
	})
}

func TestHandlerTellsBlockedFromComputing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a thread's CPU clock")
	}
	e := newExecutor(t, "e", executor.Fixed(2))
	gate := testenv.GateFor(t)
	var stop atomic.Bool
	defer stop.Store(true)
	e.Execute(context.Background(), func(context.Context) { gate.Wait() }, executor.WithName("blocked"))
	e.Execute(context.Background(), func(context.Context) {
		for !stop.Load() {
		}
	}, executor.WithName("computing"))
	testenv.Eventually(t, "each thread is shown as what its name says", func() bool {
		return !slices.ContainsFunc(ages(t, "e").Workers, func(w aged) bool { return w.Name == "" || w.Thread != w.Name })
	})
}

func TestThePageStaysShortWithThousandsOfWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := testenv.Scaled(2000)
		e := newExecutor(t, "e", executor.Config{Core: n + 1, Threads: forkjoin.Threads{Unlocked: true}})
		promise, answer := forkjoin.NewPromise[int]()
		defer promise.Resolve(0)
		for i := range n {
			must(executor.Submit(context.Background(), e, answer.Get, executor.WithName(fmt.Sprint("waiter ", i))))
		}
		e.Execute(context.Background(), func(context.Context) { <-answer.Done() }, executor.WithName("odd one"))
		time.Sleep(time.Second)

		html := page()
		assert.Less(t, len(html), 10_000)
		assert.Equal(t, 2, strings.Count(html, fmt.Sprintf("<b>%d ×</b>", n)), "the workers, and their waits")
		assert.Contains(t, html, "odd one")
		s := look(t)
		assert.Len(t, find(t, s.Executors, "e").Workers, n+1)
		assert.Len(t, s.Waits, n)
	})
}

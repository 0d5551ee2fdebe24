package profile_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
)

func request(method, target string, accept ...string) *httptest.ResponseRecorder {
	w, req := httptest.NewRecorder(), httptest.NewRequest(method, target, nil)
	req.Header["Accept"] = accept
	profile.Handler().ServeHTTP(w, req)
	return w
}

func page() string { return request("GET", "/").Body.String() }

type (
	shown struct {
		Pools, Executors []group
		Waits            [][]task
	}
	group struct {
		Name                                            string
		Size, Spares, Queued, QueuedRuns, Steals        int
		Core, Max, Active, Delayed, Completed, Rejected int
		QueueWaitNanos                                  struct{ P50, P99 time.Duration }
		Workers                                         []worker
	}
	worker struct {
		State, Name, Site string
		Deque             int
	}
	task struct{ Kind, State, Name, Pool string }
)

func look(t *testing.T) (s shown) {
	require.NoError(t, json.Unmarshal(request("GET", "/?format=json").Body.Bytes(), &s))
	return s
}

func find(t *testing.T, groups []group, name string) group {
	i := slices.IndexFunc(groups, func(g group) bool { return g.Name == name })
	require.GreaterOrEqual(t, i, 0, "%s is not shown", name)
	return groups[i]
}

func TestHandlerShowsWhatAPoolIsDoing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2, MaxSpares: -1, Logger: slog.New(slog.DiscardHandler)})
		assert.Equal(t, []worker{{State: "idle"}, {State: "idle"}}, find(t, look(t).Pools, "p").Workers)

		gate := make(chan struct{})
		defer close(gate)
		forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			t.SetName("parent")
			t.Go(func(t *forkjoin.Task) error {
				t.SetName("thief")
				forkjoin.Blocking(func() { <-gate })
				return nil
			})
			for range 3 {
				forkjoin.Fork(t, after(0))
			}
			<-gate
			return 0, nil
		})
		synctest.Wait()
		forkjoin.Async(context.Background(), p, after(0))

		g := find(t, look(t).Pools, "p")
		assert.Equal(t, []int{2, 4, 1, 1}, []int{g.Size, g.Queued, g.QueuedRuns, g.Steals})
		for i, w := range g.Workers {
			assert.Contains(t, w.Site, "handler_test.go:")
			g.Workers[i].Site = ""
		}
		assert.ElementsMatch(t, []worker{{State: "running", Name: "parent", Deque: 3}, {State: "blocked", Name: "thief"}}, g.Workers)
		assert.Regexp(t, `>running<td class="number">3<.*>parent<.*>profile_test\.Test\S+ \(handler_test.go:\d+\)<`, page())
	})
}

func TestHandlerShowsANameBesideItsOwnFunction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 1})
		forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			return forkjoin.Fork(t, namedSleeper).Join(t)
		})
		synctest.Wait()
		w := find(t, look(t).Pools, "p").Workers[0]
		assert.Equal(t, "inlined", w.Name)
		assert.Contains(t, w.Site, "namedSleeper")
	})
}

func namedSleeper(t *forkjoin.Task) (int, error) {
	t.SetName("inlined")
	time.Sleep(time.Second)
	return 0, nil
}

func TestHandlerShowsAnExecutorsLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExecutor(t, "e", executor.Config{Core: 1, Queue: executor.Bounded(4)})
		for range 7 { // one runs, four queue and two are rejected
			e.Execute(context.Background(), func(context.Context) { time.Sleep(time.Second) }, executor.WithName("job"))
		}
		time.Sleep(2500 * time.Millisecond)
		defer must(executor.After(context.Background(), e, time.Hour, jobLabels)).Cancel()

		g := find(t, look(t).Executors, "e")
		assert.Equal(t, []int{1, 1, 1, 2, 1, 2, 2}, []int{g.Core, g.Max, g.Active, g.Queued, g.Delayed, g.Completed, g.Rejected})
		assert.InDelta(t, 1.5, g.QueueWaitNanos.P50.Seconds(), 0.5)
		assert.InDelta(t, 3, g.QueueWaitNanos.P99.Seconds(), 1)
		require.Len(t, g.Workers, 1)
		assert.Equal(t, "job", g.Workers[0].Name)
		assert.Contains(t, page(), `<dt>rejected<dd class="bad">2<`)
	})
}

func TestHandlerShowsWhoWaitsForWhom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
		e := newExecutor(t, "e", executor.Fixed(1))
		promise, answer := forkjoin.NewPromise[int]()
		must(executor.Submit(context.Background(), e, answer.Get, executor.WithName("first")))
		second := must(executor.Submit(context.Background(), e, answer.Get, executor.WithName("second")))
		root := forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			t.SetName("root")
			t.Go(func(t *forkjoin.Task) error {
				t.SetName("child")
				_, err := forkjoin.Run(t.Context(), nil, func(t *forkjoin.Task) ([]int, error) {
					t.SetName("inline")
					return forkjoin.All(second).Join(t)
				})
				return err
			})
			spend(1) // so that the child is stolen
			return 0, nil
		})
		spend(2)

		assert.ElementsMatch(t, [][]task{
			{{"task", "waiting", "root", "p"}, {"task", "started", "child", "p"}},
			{{"task", "waiting", "child", "p"}, {"task", "waiting", "inline", "p"}, {Kind: "All"}, {"task", "queued", "second", "e"}},
			{{"task", "waiting", "first", "e"}, {Kind: "promise or Any"}},
		}, look(t).Waits)
		assert.Regexp(t, `>root<.*\n.*waits for.*>child<`, page())

		promise.Resolve(0)
		get(root)
		assert.Empty(t, look(t).Waits)
	})
}

func TestHandlerShowsNamesAsText(t *testing.T) {
	const name = `<script src="x">&</script>`
	synctest.Test(t, func(t *testing.T) {
		e := newExecutor(t, name, executor.Fixed(1))
		promise, answer := forkjoin.NewPromise[int]()
		defer promise.Resolve(0)
		must(executor.Submit(context.Background(), e, answer.Get, executor.WithName(name)))
		synctest.Wait()
		assert.Equal(t, name, find(t, look(t).Executors, name).Workers[0].Name)
		assert.NotContains(t, page(), "<script")
		assert.Equal(t, 4, strings.Count(page(), "&lt;script src=&#34;x&#34;&gt;&amp;&lt;/script&gt;"))
	})
}

func TestHandlerAnswersAsAsked(t *testing.T) {
	for _, c := range []struct {
		method, target, accept string
		status                 int
		contentType, body      string
	}{
		{"GET", "/any/path", "text/html,*/*", http.StatusOK, "text/html", "<title>magpie<"},
		{"GET", "/?refresh=3", "", http.StatusOK, "text/html", `http-equiv="refresh" content="3"`},
		{"GET", "/", "application/json", http.StatusOK, "application/json", `"waits": []`},
		{"GET", "/?format=html", "application/json", http.StatusOK, "text/html", "<title>"},
		{"GET", "/?format=xml", "", http.StatusBadRequest, "text/plain", `format is "xml"`},
		{"GET", "/?refresh=-1", "", http.StatusBadRequest, "text/plain", `refresh is "-1"`},
		{"POST", "/", "", http.StatusMethodNotAllowed, "text/plain", "read-only"},
	} {
		w := request(c.method, c.target, c.accept)
		assert.Equal(t, c.status, w.Code, c.target)
		assert.Contains(t, w.Header().Get("Content-Type"), c.contentType, c.target)
		assert.Contains(t, w.Body.String(), c.body, c.target)
	}
}

func TestHandlerKeepsNothingClosedAlive(t *testing.T) {
	p := must(forkjoin.New(forkjoin.Config{Name: "fleeting pool"}))
	e := must(executor.New(executor.Config{Name: "fleeting executor", Core: 1}))
	get(must(executor.Submit(context.Background(), e, forkjoin.Async(context.Background(), p, after(1)).Get)))
	assert.Equal(t, 2, strings.Count(page(), "fleeting"))
	require.NoError(t, p.Close())
	require.NoError(t, e.Close())
	assert.NotContains(t, page(), "fleeting")

	weakPool, weakExecutor := weak.Make(p), weak.Make(e)
	assert.Eventually(t, func() bool {
		runtime.GC()
		return weakPool.Value() == nil && weakExecutor.Value() == nil
	}, 10*time.Second, time.Millisecond)
}

// The race detector is this test's other judge.
func TestHandlerReadsPoolsThatComeAndGoUnderLoad(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	for _, unlocked := range []bool{false, true} {
		wg.Go(func() {
			for ctx.Err() == nil {
				churn(forkjoin.Threads{Unlocked: unlocked})
			}
		})
	}
	for chains := 0; chains < 300; runtime.Gosched() {
		for _, chain := range look(t).Waits {
			chains++
			require.GreaterOrEqual(t, len(chain), 2)
			require.Contains(t, []string{"p", "e"}, chain[0].Pool)
		}
	}
}

// The race detector judges this one too: a fork lets go of its function as it ends.
func TestHandlerReadsAStolenForkAsItEnds(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() {
		for ctx.Err() == nil {
			p.Do(ctx, func(w *forkjoin.Task) error {
				stolen := make(chan struct{})
				w.Go(func(*forkjoin.Task) error {
					close(stolen)
					time.Sleep(2 * time.Millisecond) // a gate would put the end after the look
					return nil
				})
				select {
				case <-stolen:
				case <-ctx.Done():
				}
				return nil
			})
		}
	})
	for chains := 0; chains < 100; runtime.Gosched() {
		for _, chain := range look(t).Waits {
			chains++
			require.Equal(t, "task", chain[len(chain)-1].Kind)
		}
	}
}

func churn(threads forkjoin.Threads) {
	p := must(forkjoin.New(forkjoin.Config{Name: "p", Workers: 3, Threads: threads}))
	defer p.Close()
	e := must(executor.New(executor.Config{Name: "e", Core: 1, Max: 2, KeepAlive: time.Millisecond,
		Queue: executor.Bounded(1), OnFull: executor.Block, Threads: threads}))
	defer e.Close()
	var walk func(*forkjoin.Task, int)
	walk = func(t *forkjoin.Task, depth int) {
		if depth > 0 {
			forkjoin.SplitDo(t, walk, depth-1, depth-1)
			return
		}
		t.SetName("leaf")
		f := must(executor.Submit(t.Context(), e, func(context.Context) (int, error) {
			time.Sleep(100 * time.Microsecond)
			return 0, nil
		}))
		get(forkjoin.Then(t.Context(), f, func(context.Context, int) (int, error) { return 0, nil }))
	}
	must(profile.Measure(context.Background(), p, func(t *forkjoin.Task) error { walk(t, 3); return nil }))
	must(forkjoin.Run(context.Background(), p, func(t *forkjoin.Task) (int, error) { walk(t, 4); return 0, nil }))
}

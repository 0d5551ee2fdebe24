package mixed

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/bench/internal/harness"
)

const heavyClients = 4

// handler is a service with a heavy endpoint and a light one.
func (s style) handler(items int) http.Handler {
	mux := http.NewServeMux()
	serve := func(path string, work func(context.Context) error) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if err := work(r.Context()); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	serve("/heavy", func(ctx context.Context) error { return s.loop(ctx, items, 3) })
	serve("/light", s.light)
	return mux
}

// service measures the handler on loopback, while a few clients each make
// heavy requests one after another.
func service(scale harness.Scale, name, about string, figure func(outcome) float64) harness.Workload {
	items, requests := harness.Size(scale, 2000*runtime.GOMAXPROCS(0), 10), harness.Size(scale, 3, 1)
	about = fmt.Sprintf("%s, as %d clients each make %d requests for %d items of 30 µs", about, heavyClients, requests, items)
	return inBothStyles(name, about, func(e *harness.Env, s style) harness.Sample {
		server := httptest.NewServer(s.handler(items))
		e.Cleanup(harness.Infallible(server.Close))
		client := server.Client()
		client.Transport.(*http.Transport).MaxIdleConnsPerHost = 1000
		heavy := func() error {
			var g errgroup.Group
			for range heavyClients {
				g.Go(harness.Repeat(requests, func() error { return get(client, server.URL+"/heavy") }))
			}
			return g.Wait()
		}
		return sampleBeside(figure, heavy, func() error { return get(client, server.URL+"/light") })
	})
}

func get(client *http.Client, url string) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, resp.Status, body)
	}
	return err
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A client has a service to itself, on loopback, and counts the statuses it gets.
type client struct {
	*testing.T
	service *service
	http    http.Client
	stop    func() // returns once the service has shut down
	spans   bytes.Buffer

	mu  sync.Mutex
	saw map[int]float64
}

const queueSize = 4

func start(t *testing.T, grace time.Duration) *client {
	c := &client{T: t, saw: map[int]float64{}, http: http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	var err error
	c.service, err = newService(config{
		addr: "127.0.0.1:0", adminAddr: "127.0.0.1:0", workers: 1, queue: queueSize, timeout: time.Minute, grace: grace, spans: &c.spans,
	})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- c.service.run(ctx) }()
	c.stop = sync.OnceFunc(func() { cancel(); assert.NoError(t, <-done) })
	t.Cleanup(c.stop)
	return c
}

// get returns the status 0 if there is no response.
func (c *client) get(ctx context.Context, s *server, path string) (status int, body string) {
	req, err := http.NewRequestWithContext(ctx, "GET", "http://"+s.Addr+path, nil)
	assert.NoError(c, err)
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	assert.NoError(c, err)
	return resp.StatusCode, strings.TrimSpace(string(data))
}

func (c *client) ask(ctx context.Context, query string) (status int, body string) {
	status, body = c.get(ctx, c.service.public, "/primes?"+query)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.saw[status]++
	return status, body
}

func (c *client) expect(status int, query string) {
	got, body := c.ask(c.Context(), query)
	assert.Equal(c, status, got, "%s: %s", query, body)
}

// scrape returns the value of each series.
func (c *client) scrape() map[string]float64 {
	_, text := c.get(c.Context(), c.service.admin, "/metrics")
	values := map[string]float64{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); fields[0] != "#" {
			v, err := strconv.ParseFloat(fields[1], 64)
			require.NoError(c, err)
			values[fields[0]] = v
		}
	}
	return values
}

// await scrapes until a series has a value, since a count may follow its response.
func (c *client) await(series string, want float64) {
	c.Helper()
	for start := time.Now(); c.scrape()[series] != want; time.Sleep(time.Millisecond) {
		require.Less(c, time.Since(start), 30*time.Second, "%s is %v, not %v", series, c.scrape()[series], want)
	}
}

type span struct {
	Name                string
	SpanContext, Parent struct{ SpanID string }
	StartTime, EndTime  time.Time
}

// exported stops the service, and returns its spans by name.
func (c *client) exported() map[string][]span {
	c.stop()
	spans := map[string][]span{}
	for d := json.NewDecoder(&c.spans); d.More(); {
		var s span
		require.NoError(c, d.Decode(&s))
		spans[s.Name] = append(spans[s.Name], s)
	}
	return spans
}

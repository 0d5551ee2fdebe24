package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endless is a request that only cancellation ends.
var endless = fmt.Sprint("below=", maxBelow)

// occupy keeps the service's one worker busy until the client leaves, which the
// function that it returns makes it do.
func (c *client) occupy() (leave func()) {
	ctx, cancel := context.WithCancel(c.Context())
	var wg sync.WaitGroup
	wg.Go(func() { c.ask(ctx, endless) })
	c.await("executor_active", 1)
	return func() { cancel(); wg.Wait() }
}

func TestUnderOverloadMetricsAndSpansAgreeWithClients(t *testing.T) {
	const timeout = 300 * time.Millisecond
	c := start(t, time.Minute)
	c.expect(http.StatusGatewayTimeout, fmt.Sprint(endless, "&timeout=", timeout)) // while it runs
	c.await("executor_active", 0)
	leave := c.occupy()
	c.expect(http.StatusGatewayTimeout, fmt.Sprint("below=10&timeout=", timeout)) // while it is queued

	var wg sync.WaitGroup
	for range queueSize {
		wg.Go(func() { c.expect(http.StatusOK, "below=10") })
	}
	c.await("executor_queued", queueSize)
	c.expect(http.StatusServiceUnavailable, "below=10")
	assert.Positive(t, c.scrape()["executor_oldest_queued_seconds"])
	_, page := c.get(t.Context(), c.service.admin, "/debug/magpie")
	assert.Contains(t, page, "countPrimes")
	leave()
	wg.Wait()

	for range 6 * queueSize {
		wg.Go(func() {
			for range 10 {
				if status, body := c.ask(t.Context(), "below=1000000"); status == http.StatusOK {
					assert.Equal(t, "78498", body)
				} else {
					assert.Equal(t, http.StatusServiceUnavailable, status, body)
				}
			}
		})
	}
	wg.Wait()
	t.Logf("clients saw %v", c.saw)

	served, shed := c.saw[http.StatusOK], c.saw[http.StatusServiceUnavailable]
	c.await(`http_responses_total{code="200"}`, served)
	c.await(`http_responses_total{code="503"}`, shed)
	c.await(`http_responses_total{code="504"}`, 2)
	c.await(`http_responses_total{code="499"}`, 1)
	c.await(`executor_rejected_total`, shed)
	c.await(`executor_run_seconds_count{outcome="completed",task="primes"}`, served)
	c.await(`executor_wait_seconds_count{outcome="completed",task="primes"}`, served)
	c.await(`executor_wait_seconds_count{outcome="failed",task="primes"}`, 2)
	c.await(`executor_wait_seconds_count{outcome="dropped",task="primes"}`, 1)
	c.await(`executor_queued`, 0)
	metrics := c.scrape()
	assert.Greater(t, metrics[`executor_wait_seconds_sum{outcome="dropped",task="primes"}`], timeout.Seconds()/4)

	spans := c.exported()
	assert.Len(t, spans["GET /primes"], int(served+shed)+3)
	assert.Len(t, spans["primes"], int(served)+2)
	require.Len(t, spans["queued"], int(served)+3)
	requests := map[string]bool{}
	for _, s := range spans["GET /primes"] {
		requests[s.SpanContext.SpanID] = true
	}
	var bySpans, byMetrics float64
	for _, s := range spans["queued"] {
		assert.True(t, requests[s.Parent.SpanID], "a wait belongs to no request, or to one that has another")
		delete(requests, s.Parent.SpanID)
		bySpans += s.EndTime.Sub(s.StartTime).Seconds()
	}
	for _, outcome := range []string{"completed", "failed", "dropped"} {
		byMetrics += metrics[fmt.Sprintf(`executor_wait_seconds_sum{outcome=%q,task="primes"}`, outcome)]
	}
	assert.InEpsilon(t, byMetrics, bySpans, 0.001, "seconds queued")
}

func TestShutdownFinishesAcceptedRequests(t *testing.T) {
	c := start(t, time.Minute)
	leave := c.occupy()
	var wg sync.WaitGroup
	wg.Go(func() { c.expect(http.StatusOK, "below=10") })
	c.await("executor_queued", 1)
	wg.Go(c.stop)
	require.Eventually(t, c.service.requests.IsShutdown, time.Minute, time.Millisecond)
	status, _ := c.ask(t.Context(), "below=10")
	assert.Contains(t, []int{0, http.StatusServiceUnavailable}, status, "a new request is refused")
	leave()
	wg.Wait()
}

func TestShutdownCancelsWhatOutlastsTheGrace(t *testing.T) {
	c := start(t, 20*time.Millisecond)
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { c.expect(http.StatusServiceUnavailable, endless) })
	}
	c.await("executor_queued", 1)
	c.stop()
	wg.Wait()
}

func TestAnswersAndRefusals(t *testing.T) {
	c := start(t, time.Minute)
	for below, want := range map[int]string{0: "0", 1: "0", 2: "0", 3: "1", 25: "9", 26: "9", segment: "3512", 100_000: "9592"} {
		_, body := c.ask(t.Context(), fmt.Sprint("below=", below))
		assert.Equal(t, want, body, "below %d", below)
	}
	for _, query := range []string{"", "below=-1", "below=ten", endless + "0", "below=1&timeout=0", "below=1&timeout=soon"} {
		c.expect(http.StatusBadRequest, query)
	}
	for _, path := range []string{"/metrics", "/debug/magpie", "/debug/pprof/goroutine"} {
		public, _ := c.get(t.Context(), c.service.public, path)
		admin, _ := c.get(t.Context(), c.service.admin, path)
		assert.Equal(t, []int{http.StatusNotFound, http.StatusOK}, []int{public, admin}, path)
	}
}

package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// direct calls a handler with no network between, so that time can be simulated.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

func (t tally) requests() int {
	n := t.refused + t.timedOut
	for _, useful := range t.useful {
		n += useful
	}
	return n
}

// simulate gives d two seconds of load, on a fake clock.
func simulate(t *testing.T, d design) (got tally) {
	synctest.Test(t, func(t *testing.T) {
		s, err := newService(d)
		require.NoError(t, err)
		got, err = generate(t.Context(), direct{s}, "/", 4)
		assert.NoError(t, err)
		got.backlog, err = s.stop()
		assert.NoError(t, err)
	})
	assert.Equal(t, 2*rate, got.requests())
	return got
}

func TestAnUnboundedQueueFallsToNoUsefulReplies(t *testing.T) {
	got := simulate(t, designs[0])
	assert.Positive(t, got.useful[0])
	assert.Equal(t, []int{0, 0, 0}, got.useful[1:])
	assert.Greater(t, got.backlog, rate)
}

func TestSheddingLoadKeepsAServerAtCapacity(t *testing.T) {
	for _, d := range designs[1:] {
		t.Run(d.name, func(t *testing.T) {
			got := simulate(t, d)
			for _, useful := range got.useful[1:] {
				assert.InEpsilon(t, float64(capacity)*interval.Seconds(), useful, 0.05)
			}
			assert.Zero(t, got.timedOut)
			assert.Zero(t, got.backlog)
		})
	}
}

func TestEveryRequestOverLoopbackIsAccountedFor(t *testing.T) {
	got, err := overload(t.Context(), designs[1], 1)
	require.NoError(t, err)
	assert.Equal(t, rate/2, got.requests())
}

func TestReportHasAColumnForEachDesign(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 1))
	assert.Regexp(t, `unbounded +bounded +drops expired\n +from 0.0 s( +\d+){3}\n +from 0.5 s( +\d+){3}\n +refused`, out.String())
}

func TestTheLoadIsBoundedAndCanBeInterrupted(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), io.Discard, maxSeconds+1), "from 1 to 30")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, run(ctx, io.Discard, maxSeconds), context.Canceled)
}

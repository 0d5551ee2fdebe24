package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/magpie/magpie/forkjoin/executor"
)

// eventMetrics returns a function for OnDone to call. The waits include those of
// tasks that never started, which under overload are the longest.
func eventMetrics(r prometheus.Registerer) func(executor.Event) {
	histogram := func(name, help string) *prometheus.HistogramVec {
		return promauto.With(r).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help}, []string{"task", "outcome"})
	}
	waited := histogram("executor_wait_seconds", "Time that accepted tasks spent in the queue.")
	ran := histogram("executor_run_seconds", "Time that started tasks took.")
	return func(ev executor.Event) {
		outcome := "dropped"
		if ev.Started {
			if outcome = "completed"; ev.Err != nil {
				outcome = "failed"
			}
			ran.WithLabelValues(ev.Name, outcome).Observe(ev.Ran.Seconds())
		}
		waited.WithLabelValues(ev.Name, outcome).Observe(ev.Waited.Seconds())
	}
}

// statsMetrics exports what no event tells: the present load, and the refusals.
func statsMetrics(r prometheus.Registerer, e *executor.Executor) {
	gauge := func(name, help string, read func() float64) {
		promauto.With(r).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	gauge("executor_active", "Workers that have a task.", func() float64 { return float64(e.Stats().Active) })
	gauge("executor_queued", "Tasks that wait for a worker.", func() float64 { return float64(e.Stats().Queued) })
	gauge("executor_oldest_queued_seconds", "Wait so far of the oldest.", func() float64 { return e.Stats().OldestQueued.Seconds() })
	promauto.With(r).NewCounterFunc(prometheus.CounterOpts{Name: "executor_rejected_total", Help: "Tasks that were refused."},
		func() float64 { return float64(e.Stats().Rejected) })
}

// counted counts the responses of h by their status.
func counted(r prometheus.Registerer, h http.Handler) http.Handler {
	opts := prometheus.CounterOpts{Name: "http_responses_total", Help: "Responses, by status."}
	return promhttp.InstrumentHandlerCounter(promauto.With(r).NewCounterVec(opts, []string{"code"}), h)
}

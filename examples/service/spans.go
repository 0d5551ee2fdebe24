package main

import (
	"context"
	"net/http"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// eventSpans returns a function for OnDone to call. It gives the span that a task
// was submitted in a child for the task's wait, and one for its run.
func eventSpans(tracer trace.Tracer) func(context.Context, executor.Event) {
	return func(ctx context.Context, ev executor.Event) {
		record := func(name string, end time.Time, d time.Duration, err error) {
			_, span := tracer.Start(ctx, name, trace.WithTimestamp(end.Add(-d)))
			if err != nil {
				span.SetStatus(codes.Error, err.Error())
			}
			span.End(trace.WithTimestamp(end))
		}
		if now := time.Now(); ev.Started {
			record("queued", now.Add(-ev.Ran), ev.Waited, nil)
			record(ev.Name, now, ev.Ran, ev.Err)
		} else {
			record("queued", now, ev.Waited, ev.Err)
		}
	}
}

// traced gives each request to h a span, in the client's trace if it sent one.
func traced(tracer trace.Tracer, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		ctx := propagation.TraceContext{}.Extract(req.Context(), propagation.HeaderCarrier(req.Header))
		ctx, span := tracer.Start(ctx, req.Pattern, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		h.ServeHTTP(w, req.WithContext(ctx))
	})
}

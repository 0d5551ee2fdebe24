package testenv

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Journal is a list that any goroutine may use. The zero value is empty.
type Journal[T any] struct {
	mu     sync.Mutex
	items  []T
	length atomic.Int32
}

// Add appends v.
func (j *Journal[T]) Add(v T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.items = append(j.items, v)
	j.length.Add(1)
}

// Take removes and returns the oldest item, or returns the zero value.
func (j *Journal[T]) Take() (v T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.items) > 0 {
		v, j.items = j.items[0], j.items[1:]
		j.length.Add(-1)
	}
	return v
}

// Len returns the number of items, without taking a lock.
func (j *Journal[T]) Len() int { return int(j.length.Load()) }

// All returns a copy of the items.
func (j *Journal[T]) All() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.items)
}

// A Log keeps what a pool or an executor logs, one item for each record.
type Log struct{ Journal[string] }

// Logger returns a logger that writes text to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(p []byte) (int, error) {
	l.Add(string(p))
	return len(p), nil
}

func (l *Log) String() string { return strings.Join(l.All(), "") }

// Count returns how often text has been logged.
func (l *Log) Count(text string) int { return strings.Count(l.String(), text) }

// Package soak runs a mixed service for a long time, and looks for what it keeps.
package soak

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
)

// lengthVar holds the length of the soak, such as 10m.
const lengthVar = "MAGPIE_BENCH_SOAK"

const early, late = "magpie, after a tenth", "magpie, at the end"

// A level is what the process holds while the service has no request.
type level struct{ heap, goroutines, threads float64 }

// gauges allow for the runtime, which keeps its idle threads and the records of
// its goroutines, and so creeps up to the worst moment so far.
var gauges = []struct {
	name  string
	unit  harness.Unit
	read  func(level) float64
	slack float64
}{
	{"heap", harness.Bytes, func(l level) float64 { return l.heap }, 256 << 10},
	{"goroutines", harness.Count, func(l level) float64 { return l.goroutines }, 2},
	{"threads", harness.Count, func(l level) float64 { return l.threads }, 16},
}

func Suite() harness.Suite {
	var targets []harness.Target
	for _, g := range gauges {
		targets = append(targets, harness.AtMost(g.slack, g.name+", rise after the first tenth of the soak",
			harness.Minus(harness.Median(g.name, late, 2), harness.Median(g.name, early, 2))))
	}
	return harness.Suite{
		Name:      "soak",
		About:     "a mixed service, for 10 s or as long as " + lengthVar + " says",
		Workloads: workloads,
		Targets:   targets,
	}
}

// workloads all report on one soak.
func workloads(scale harness.Scale) (ws []harness.Workload) {
	length := harness.Size(scale, cmp.Or(os.Getenv(lengthVar), "10s"), "0s")
	levels := sync.OnceValues(func() ([2]level, error) {
		d, err := time.ParseDuration(length)
		if err != nil {
			return [2]level{}, fmt.Errorf("%s: %w", lengthVar, err)
		}
		return soak(func(s *service, tenths int) (err error) {
			for end := time.Now().Add(d / 10 * time.Duration(tenths)); ; {
				if err = s.serve(1); err != nil || time.Now().After(end) {
					return err
				}
			}
		})
	})
	for _, g := range gauges {
		w := harness.Workload{Name: g.name, About: "held between requests, in a soak of " + length, Unit: g.unit, Workers: []int{2}, MaxRounds: 1}
		for i, name := range []string{early, late} {
			w.Contenders = append(w.Contenders, harness.Contender{Name: name, Start: func(*harness.Env) (harness.Sample, error) {
				ls, err := levels()
				return func() (float64, error) { return g.read(ls[i]), nil }, err
			}})
		}
		ws = append(ws, w)
	}
	return ws
}

// soak returns the levels after one tenth of the load, and after the other nine.
func soak(load func(s *service, tenths int) error) (levels [2]level, err error) {
	e := &harness.Env{Workers: 2}
	defer func() { err = errors.Join(err, e.Close()) }()
	s, err := newService(e)
	for i, tenths := range []int{1, 9} {
		if err == nil {
			err = load(s, tenths)
			levels[i] = atRest()
		}
	}
	return levels, err
}

// atRest takes the least of some readings, since the last requests' goroutines
// may still be on their way out.
func atRest() level {
	read := func() level { return level{harness.LiveHeap(), float64(runtime.NumGoroutine()), harness.Threads()} }
	least := read()
	for range 5 {
		time.Sleep(20 * time.Millisecond)
		l := read()
		least = level{min(least.heap, l.heap), min(least.goroutines, l.goroutines), min(least.threads, l.threads)}
	}
	return least
}

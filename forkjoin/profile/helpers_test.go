package profile_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/require"
)

// unit is the length of the shortest task in a graph of known shape.
const unit = 20 * time.Millisecond

func spend(units int) { time.Sleep(time.Duration(units) * unit) }

func newExecutor(t *testing.T, name string, cfg executor.Config) *executor.Executor {
	t.Helper()
	cfg.Name = name
	return testenv.Start(t, executor.New, cfg)
}

// exactly measures fn by the clock of a bubble, where only sleeping takes time.
func exactly(t *testing.T, workers int, fn func(*forkjoin.Task) error) (r *profile.Report) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var err error
		r, err = profile.Measure(t.Context(), testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: workers}), fn)
		require.NoError(t, err)
	})
	return r
}

// written returns the profile that r writes, parsed again.
func written(t *testing.T, r *profile.Report) *pprof.Profile {
	t.Helper()
	var buf bytes.Buffer
	require.NoError(t, r.WriteProfile(&buf))
	p, err := pprof.Parse(&buf)
	require.NoError(t, err)
	return p
}

// stackOf returns the functions of s, outermost first, without this package's name.
func stackOf(s *pprof.Sample) []string {
	var names []string
	for _, loc := range s.Location {
		for _, line := range loc.Line {
			name := strings.TrimPrefix(line.Function.Name, "github.com/magpie/magpie/forkjoin/")
			names = append(names, strings.ReplaceAll(name, "profile_test.", ""))
		}
	}
	slices.Reverse(names)
	return names
}

// byStack returns the non-zero values of one sample type, with times in units.
func byStack(t *testing.T, p *pprof.Profile, sampleType string) map[string]float64 {
	t.Helper()
	i, err := p.SampleIndexByName(sampleType)
	require.NoError(t, err)
	values := make(map[string]float64)
	for _, s := range p.Sample {
		v := float64(s.Value[i])
		if p.SampleType[i].Unit == "nanoseconds" {
			v /= float64(unit)
		}
		if v != 0 {
			values[strings.Join(stackOf(s), " > ")] += v
		}
	}
	return values
}

// stolen runs fn as a fork that another worker must take.
func stolen(t *forkjoin.Task, fn func(*forkjoin.Task)) {
	<-forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) { fn(t); return 0, nil }).Done()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func get[T any](f *forkjoin.Future[T]) T { return must(f.Get(context.Background())) }

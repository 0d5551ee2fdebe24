package main

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	serveChild()
	os.Exit(m.Run())
}

func TestEverySuiteGivesRightResultsAtSmallSizes(t *testing.T) {
	r := runner{rounds: 1, workers: []int{1, 2}, small: true}
	for _, s := range suites {
		t.Run(s.name, func(t *testing.T) {
			rs, err := r.run(s, func(result) {})
			require.NoError(t, err)
			assert.Len(t, rs, len(s.workloads(true)))
		})
	}
}

func TestEveryTargetNamesEntriesThatExist(t *testing.T) {
	r := runner{workers: []int{1, 2}}
	for _, s := range suites {
		var rs results
		for _, w := range s.workloads(false) {
			res := result{name: w.name}
			for _, en := range r.entries(s, w) {
				res.cells = append(res.cells, cell{contender: en.name, workers: en.id.Workers, samples: []float64{1}})
			}
			rs = append(rs, res)
		}
		for _, target := range s.targets {
			assert.NotContains(t, target.judge(rs), "not run", "suite %s", s.name)
		}
	}
}

// BenchmarkSuite has a benchmark for each cell of each table, named
// suite/workload/contender/workers=n. It reports the mean of the cell's samples,
// under the workload's unit.
func BenchmarkSuite(b *testing.B) {
	r := runner{workers: defaultWorkers()}
	for _, s := range suites {
		workloads := s.workloads(false)
		for i, w := range workloads {
			for _, en := range r.entries(s, w) {
				b.Run(strings.ReplaceAll(en.id.String(), " ", "_"), func(b *testing.B) { benchmark(b, en, w.unit) })
			}
			workloads[i] = workload{} // release its input
		}
	}
}

func benchmark(b *testing.B, en entry, u unit) {
	e := new(env)
	defer func() { require.NoError(b, e.close()) }()
	take, err := en.open(e)
	if errors.Is(err, errMissing) {
		b.Skip(err)
	}
	require.NoError(b, err)
	var total float64
	for b.Loop() {
		v, err := take()
		require.NoError(b, err)
		total += v
	}
	b.ReportMetric(0, "ns/op") // drops the loop's own time, which includes the checks
	b.ReportMetric(total/float64(b.N), units[u].metric)
}

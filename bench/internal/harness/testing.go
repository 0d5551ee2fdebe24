package harness

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// Verify checks that every target names entries that exist, and that every
// contender gives a right result at the small scale.
func (s Suite) Verify() error {
	r := runner{rounds: 1, workers: []int{1, 2}}
	var rs Results
	for _, w := range s.Workloads(Usual) {
		res := result{name: w.Name}
		for _, en := range r.entries(s, w) {
			res.cells = append(res.cells, cell{contender: en.Name, workers: en.id.Workers, samples: []float64{1}})
		}
		rs = append(rs, res)
	}
	for _, t := range s.Targets {
		if !t.measured(rs) {
			return fmt.Errorf("the target %q needs an entry that does not exist", t.what)
		}
	}

	r.scale = Small
	small, err := r.run(s, func(result) {})
	if err == nil && len(small) != len(rs) {
		err = fmt.Errorf("%d of %d workloads ran at the small scale", len(small), len(rs))
	}
	return err
}

// Benchmark runs a benchmark for each cell of the suite's table, named
// suite/workload/contender/workers=n. It reports the mean of the cell's samples,
// under the workload's unit.
func (s Suite) Benchmark(b *testing.B) {
	r := runner{workers: defaultWorkers()}
	workloads := s.Workloads(Usual)
	for i, w := range workloads {
		for _, en := range r.entries(s, w) {
			b.Run(strings.ReplaceAll(en.id.String(), " ", "_"), func(b *testing.B) {
				e := new(Env)
				if err := errors.Join(en.benchmark(b, e, w.Unit), e.Close()); err != nil {
					b.Fatal(err)
				}
			})
		}
		workloads[i] = Workload{} // release its input
	}
}

func (en entry) benchmark(b *testing.B, e *Env, u Unit) error {
	take, err := en.open(e)
	if errors.Is(err, ErrMissing) {
		b.Skip(err)
	}
	if err != nil {
		return err
	}
	var total float64
	for b.Loop() {
		v, err := take()
		if err != nil {
			return err
		}
		total += v
	}
	b.ReportMetric(0, "ns/op") // drops the loop's own time, which includes the checks
	b.ReportMetric(total/float64(b.N), units[u].metric)
	return nil
}

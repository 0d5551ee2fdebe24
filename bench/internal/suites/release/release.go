// Package release measures this build against an earlier one.
package release

import (
	"fmt"
	"os"

	"github.com/magpie/magpie/bench/internal/harness"
)

// baselineVar names a bench program that was built from an earlier commit.
const baselineVar = "MAGPIE_BENCH_BASELINE"

const earlier = "the baseline"

// cells are those of other suites that must not become slower.
var cells = []struct {
	what, suite, workload string
	limit                 float64
}{
	{"Split", "forkjoin", "fib", 1},
	{"For with cheap iterations", "loops", "empty For", 1.1},
}

func Suite() harness.Suite {
	var targets []harness.Target
	for _, c := range cells {
		for _, workers := range []int{1, 2} {
			targets = append(targets, harness.AtMost(c.limit, fmt.Sprintf("%s on %s, time over the baseline's", c.what, harness.Plural(workers, "worker")),
				harness.Ratio(harness.Median(c.workload, "magpie", workers), harness.Median(c.workload, earlier, workers))))
		}
	}
	return harness.Suite{
		Name:  "release",
		About: "this build against the bench program that " + baselineVar + " names",
		Workloads: func(scale harness.Scale) (ws []harness.Workload) {
			for _, c := range cells {
				by := func(name string, program func() (string, error)) harness.Contender {
					return harness.InProgram(name, program, c.suite, c.workload, scale)
				}
				ws = append(ws, harness.Workload{
					Name: c.workload, About: "as in the suite " + c.suite + ", with each sample in a new process", Workers: []int{1, 2},
					Contenders: []harness.Contender{by("magpie", os.Executable), by(earlier, baseline)},
				})
			}
			return ws
		},
		Targets: targets,
	}
}

func baseline() (string, error) {
	if path := os.Getenv(baselineVar); path != "" {
		return path, nil
	}
	return "", harness.ErrMissing
}

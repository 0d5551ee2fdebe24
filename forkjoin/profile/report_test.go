package profile_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/stretchr/testify/assert"
)

func TestReportShowsBoundsAndTheFunctionsOnTheSpan(t *testing.T) {
	got := regexp.MustCompile(`go:\d+`).ReplaceAllString(exactly(t, 1, job).String(), "go:N")
	assert.Equal(t, `work 860ms, span 200ms, parallelism 4.3
forks 34, steals 0
elapsed 860ms, speed-up 1.0 of the 1.0 that 1 worker allowed

  cores  speed-up
      2  1.6 to 2.0
      8  3.0 to 4.3
     32  3.9 to 4.3
    128  4.2 to 4.3

   span    work  function
  60.0%   14.0%  profile_test.finish (pprof_test.go:N)
  20.0%    4.7%  profile_test.build (pprof_test.go:N)
  10.0%    2.3%  profile_test.job (pprof_test.go:N)
  10.0%   79.1%  profile_test.tree (shapes_test.go:N)`, got)
}

func TestReportShowsANameWithItsFunction(t *testing.T) {
	assert.Contains(t, exactly(t, 1, phases).String(), `25.0%   18.2%  "read" in profile_test.phases`)
}

func TestReportWarnsOfTasksTooFineToTime(t *testing.T) {
	report := func(d time.Duration) string {
		return exactly(t, 1, func(t *forkjoin.Task) error {
			forkjoin.SplitDo(t, func(_ *forkjoin.Task, d time.Duration) { time.Sleep(d) }, d, d)
			return nil
		}).String()
	}
	assert.Contains(t, report(300*time.Nanosecond), "warning: tasks of 200ns on average are too fine to time")
	assert.NotContains(t, report(10*time.Microsecond), "warning")
}

func TestReportSetsTheSpeedUpBesideWhatTheWorkersAllowed(t *testing.T) {
	halves := func(t *forkjoin.Task) error {
		forkjoin.Do(t, func(*forkjoin.Task) { time.Sleep(time.Second) }, func(*forkjoin.Task) { time.Sleep(time.Second) })
		return nil
	}
	r := exactly(t, 4, halves)
	assert.Equal(t, time.Second, r.Elapsed)
	assert.Contains(t, r.String(), "elapsed 1s, speed-up 2.0 of the 2.0 that 4 workers allowed")
	assert.NotContains(t, r.String(), "warning")

	r = exactly(t, 4, func(t *forkjoin.Task) error {
		p, late := forkjoin.NewPromise[int]()
		time.AfterFunc(3*time.Second, func() { p.Resolve(0) })
		late.Join(t)
		return halves(t)
	})
	assert.Contains(t, r.String(), "elapsed 4s, speed-up 0.5 of the 2.0 that 4 workers allowed")
	assert.Contains(t, r.String(), "warning: the run got far less speed-up")
}

func TestAnEmptyReportHasParallelismOne(t *testing.T) {
	var r profile.Report
	assert.Equal(t, 1.0, r.Parallelism())
	assert.Contains(t, r.String(), "128  1.0 to 1.0")
}

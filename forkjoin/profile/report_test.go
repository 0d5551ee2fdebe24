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

func TestAnEmptyReportHasParallelismOne(t *testing.T) {
	var r profile.Report
	assert.Equal(t, 1.0, r.Parallelism())
	assert.Contains(t, r.String(), "128  1.0 to 1.0")
}

package profile_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime/trace"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tracedRoot(t *forkjoin.Task) error {
	t.SetName("first name")
	t.SetName("second name")
	stolen(t, func(t *forkjoin.Task) { t.SetName("fork") })
	forkjoin.Do(t, func(t *forkjoin.Task) { t.SetName("branch") })
	return nil
}

func TestATraceShowsRunsAndNamedTasks(t *testing.T) {
	if trace.IsEnabled() {
		t.Skip("already tracing")
	}
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "traced", Workers: 2})
	e := newExecutor(t, "e", executor.Fixed(1))
	f := must(os.Create(filepath.Join(t.TempDir(), "trace")))
	require.NoError(t, trace.Start(f))
	assert.NoError(t, p.Do(t.Context(), tracedRoot))
	get(must(executor.Submit(t.Context(), e, func(context.Context) (int, error) { return 0, nil }, executor.WithName("job"))))
	trace.Stop()
	require.NoError(t, f.Close())

	events := testenv.GoTool(t, "trace", "-d=parsed", f.Name())
	run := regexp.MustCompile(`TaskBegin .* ID=(\d+) .*Type="magpie.Run"`).FindStringSubmatch(events)
	require.NotNil(t, run, "no task for the run")
	has := func(pattern string) { assert.True(t, regexp.MustCompile(pattern).MatchString(events), pattern) }
	has(`TaskEnd .* ID=` + run[1] + ` `)
	has(`Log .* Task=` + run[1] + ` Category="traced" Message=".*\.tracedRoot `)
	for name, task := range map[string]string{
		"first name": run[1], "second name": run[1], "fork": run[1], "branch": run[1], "job": `\d+`,
	} {
		has(`RegionBegin .* Task=` + task + ` Type="` + name + `"`)
		has(`RegionEnd .* Task=` + task + ` Type="` + name + `"`)
	}
}

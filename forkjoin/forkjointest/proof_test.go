package forkjointest_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/magpie/magpie/forkjoin/forkjointest"
	"github.com/magpie/magpie/forkjoin/internal/check"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A planted program fails its test, so it runs in a child process, as TestPlanted.
const plantedVariable = "MAGPIE_PLANTED"

func TestPlanted(t *testing.T) {
	name := os.Getenv(plantedVariable)
	switch {
	case name == "":
		t.Skip("other tests run this one, in a child process")
	case races[name] != nil:
		forkjointest.Check(t, races[name])
	case crashes[name] != nil:
		forkjointest.Check(t, crashes[name])
	default:
		forkjointest.Check(t, mistakes[name].program)
	}
}

// hidden calls fn with its synchronisation hidden from the race detector.
func hidden(fn func()) {
	check.Hide()
	defer check.Show()
	fn()
}

// failure returns the output of the tests that match pattern, which must fail.
func failure(t *testing.T, name, pattern string) string {
	t.Helper()
	child := exec.Command(os.Args[0], "-test.run", pattern, "-test.timeout=1m", "-test.failfast")
	child.Env = append(os.Environ(), plantedVariable+"="+name, "GORACE=atexit_sleep_ms=0")
	out, err := child.CombinedOutput()
	if _, ran := err.(*exec.ExitError); err != nil && !ran {
		t.Skipf("cannot start a child process on %s: %v", runtime.GOARCH, err)
	}
	require.Error(t, err, "nothing was reported")
	return string(out)
}

var (
	replay = regexp.MustCompile(`to replay: go test( -race)? -run '(\^TestPlanted/seed=\d+\$)' \S+/forkjointest\n`)

	// access matches either side of a race, up to its first line in the programs.
	access = regexp.MustCompile(`(?:ead|rite) at 0x.*\n(?:.+\n)*?.*planted_test.go:(\d+)`)
)

func TestPlantedRaceIsReportedWithItsTwoLines(t *testing.T) {
	if !testenv.Race {
		t.Skip("needs the race detector")
	}
	source, err := os.ReadFile("planted_test.go")
	require.NoError(t, err)
	lines := strings.Split(string(source), "\n")
	for name := range races {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := failure(t, name, "^TestPlanted$")
			accesses := access.FindAllStringSubmatch(out, -1)
			require.GreaterOrEqual(t, len(accesses), 2, out)
			assert.Len(t, accesses, 2*strings.Count(out, "DATA RACE"), out)
			for _, a := range accesses {
				n, _ := strconv.Atoi(a[1])
				assert.Contains(t, lines[n-1], "// race", out)
			}
			assert.Regexp(t, replay, out)
		})
	}
}

func TestIteratorThatCrossesTasksEndsTheProcessAndNamesTheCause(t *testing.T) {
	source, err := os.ReadFile("planted_test.go")
	require.NoError(t, err)
	for name := range crashes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, out, found := strings.Cut(failure(t, name, "^TestPlanted$"), "fatal error: coro:")
			require.True(t, found)
			assert.Contains(t, out, "IterPullMustNotCrossTasks")
			at := regexp.MustCompile(`planted_test.go:(\d+)`).FindStringSubmatch(out)
			require.NotNil(t, at, out)
			n, _ := strconv.Atoi(at[1])
			assert.Contains(t, strings.Split(string(source), "\n")[n-1], "// crash", out)
		})
	}
}

func TestPlantedMistakeIsReportedAndReplays(t *testing.T) {
	for name, m := range mistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := failure(t, name, "^TestPlanted$")
			assert.Contains(t, out, m.report)
			assert.NotContains(t, out, "DATA RACE")
			command := replay.FindStringSubmatch(out)
			require.NotNil(t, command, out)
			assert.Equal(t, testenv.Race, command[1] != "")
			assert.Contains(t, failure(t, name, command[2]), m.report)
		})
	}
}

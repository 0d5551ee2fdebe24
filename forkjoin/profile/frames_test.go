package profile_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tinyTasks(t *forkjoin.Task, depth int) {
	if depth > 0 {
		t.Go(func(t *forkjoin.Task) error { tinyTasks(t, depth-1); return nil })
		forkjoin.SplitDo(t, tinyTasks, depth-1, depth-1)
	}
}

func largeTasks(t *forkjoin.Task, depth int) {
	if depth > 0 {
		forkjoin.SplitDo(t, largeTasks, depth-1, depth-1)
	} else {
		burn()
	}
}

// documented returns the flag of the given name from the manual's pprof command.
func documented(t *testing.T, flag string) string {
	page, err := os.ReadFile("../../docs/profiling.md")
	require.NoError(t, err)
	match := regexp.MustCompile(`go tool pprof -` + flag + `='(.*)' -top`).FindSubmatch(page)
	require.NotNil(t, match)
	return "-" + flag + "=" + string(match[1])
}

// flatShares runs go tool pprof -top, and adds up the percentages of the
// library's rows and of this package's.
func flatShares(t *testing.T, flag, file string) (library, user float64) {
	rows := regexp.MustCompile(`(?m)^ *\S+ +([\d.]+)% +\S+% +\S+ +\S+% +(.*)$`)
	for _, row := range rows.FindAllStringSubmatch(testenv.GoTool(t, "pprof", flag, "-top", file), -1) {
		switch share := must(strconv.ParseFloat(row[1], 64)); {
		case strings.HasPrefix(row[2], "main."):
			user += share
		case strings.Contains(row[2], "magpie"):
			library += max(share, 0.01)
		}
	}
	return library, user
}

func TestTheManualsPprofCommands(t *testing.T) {
	if testing.Short() || testenv.Race {
		t.Skip("takes CPU profiles")
	}
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Workers: 1})
	profileOf := func(fn func(*forkjoin.Task, int)) string {
		load := func() { p.Do(context.Background(), func(t *forkjoin.Task) error { fn(t, 8); return nil }) }
		var parts []*pprof.Profile
		for samples := int64(0); samples < 30; {
			parts = append(parts, cpuProfile(t, 400*time.Millisecond, []func(){load}))
			for _, s := range parts[len(parts)-1].Sample {
				samples += s.Value[0]
			}
			require.Less(t, len(parts), 60, "too few samples")
		}
		prof := must(pprof.Merge(parts))
		for _, f := range prof.Function { // as if this package were a user's
			f.Name = strings.Replace(f.Name, "github.com/magpie/magpie/forkjoin/profile_test.", "main.", 1)
			f.SystemName = f.Name
		}
		file := must(os.Create(filepath.Join(t.TempDir(), "cpu.prof")))
		require.NoError(t, errors.Join(prof.Write(file), file.Close()))
		return file.Name()
	}
	tiny, large := profileOf(tinyTasks), profileOf(largeTasks)

	library, user := flatShares(t, documented(t, "hide"), tiny)
	assert.Zero(t, library, "some of magpie's frames are shown")
	assert.Positive(t, user)

	library, user = flatShares(t, documented(t, "show"), tiny)
	assert.Greater(t, library, user, "tasks that do nothing")
	library, user = flatShares(t, documented(t, "show"), large)
	assert.Less(t, library, user, "tasks that compute")
}

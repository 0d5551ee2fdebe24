package explore

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"go/build"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/magpie/magpie/internal/explore/sim"
	"github.com/stretchr/testify/require"
)

var deeper = flag.Int("deeper", 0, "preemptions to add to each scenario's bound")

// shrunk gives new values to constants, and new lengths to arrays, by directory.
var shrunk = map[string]map[string]string{
	"deque":                              {"minSlots": "2"},
	"forkjoin/executor":                  {"backoffRounds": "2"},
	"forkjoin/internal/inspect":          {"watching": "false"},
	"forkjoin/parallel/internal/control": {"PiecesPerWorker": "1", "maxGenerations": "1", "slotsPerWorker": "1", "batchSample": "1", "streakPerPiece": "1"},
	"forkjoin/internal/pool":             {"lanes": "2"},
	"internal/spin":                      {"maxRounds": "1", "briefRounds": "1", "pauseLoops": "0"},
	"scheduler": {
		"lowWater": "1", "seats": "2", "groupSize": "8",
		"stealEvery": "1", "maxBackoff": "0", "napAt": "3", "maxTrifles": "4",
	},
}

// untouched is the simulator, and packages that take no part in any protocol.
var untouched = []string{
	"internal/explore/sim", "internal/goroutine", "forkjoin/internal/check", "forkjoin/internal/outcome", "forkjoin/internal/symbol",
}

// packages returns the directories to rewrite: the others that the scenarios
// are built from.
func packages(t *testing.T) (dirs []string) {
	for _, pkg := range strings.Fields(string(output(t, "go", "list", "-deps", "./scenarios"))) {
		if dir, ok := strings.CutPrefix(pkg, module+"/"); ok && !slices.Contains(untouched, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// buildScenarios returns the scenarios command, built from rewritten source,
// and the number of places in which each bug was seeded.
func buildScenarios(t *testing.T) (command string, seeded map[string]int) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	tmp := t.TempDir()
	seeded = map[string]int{}
	overlay := map[string]string{}
	for _, dir := range packages(t) {
		constants := maps.Clone(shrunk[dir])
		pkg, err := build.ImportDir(filepath.Join(root, dir), 0)
		require.NoError(t, err)
		for _, file := range pkg.GoFiles {
			name := filepath.Join(pkg.Dir, file)
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			text, err := seed(dir, name, string(data), bugs, seeded)
			require.NoError(t, err)
			text, err = rewrite(name, text, constants)
			require.NoError(t, err)
			overlay[name] = filepath.Join(tmp, fmt.Sprint(len(overlay), file))
			require.NoError(t, os.WriteFile(overlay[name], []byte(text), 0o666))
		}
		require.Empty(t, constants, "%s no longer has these constants", dir)
	}
	data, err := json.Marshal(map[string]any{"Replace": overlay})
	require.NoError(t, err)
	index := filepath.Join(tmp, "overlay.json")
	require.NoError(t, os.WriteFile(index, data, 0o666))

	command = filepath.Join(tmp, "scenarios.exe")
	out, err := exec.Command("go", "build", "-buildvcs=false", "-overlay", index, "-o", command, "./scenarios").CombinedOutput()
	require.NoError(t, err, "the rewritten source does not build; does package sim need another stand-in?\n%s", out)
	return command, seeded
}

// output runs the command, but not past the test's deadline.
func output(t *testing.T, command string, args ...string) []byte {
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-time.Second))
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, command, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

// search explores a scenario in a process of its own, which a failure spoils.
func search(t *testing.T, command string, args ...string) (res sim.Result) {
	out := output(t, command, append([]string{"-deeper", fmt.Sprint(*deeper)}, args...)...)
	require.NoError(t, json.Unmarshal(out, &res))
	return res
}

func TestInterleavings(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	if testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the search is slow, and is the same with or without -race")
	}
	command, seeded := buildScenarios(t)

	scenarios := strings.Fields(string(output(t, command)))
	require.NotEmpty(t, scenarios)
	for _, scenario := range scenarios {
		t.Run("sound/"+scenario, func(t *testing.T) {
			t.Parallel()
			res := search(t, command, scenario)
			if res.Failure != "" {
				trace := search(t, command, "-trace", fmt.Sprint(res.Schedules), scenario).Trace
				t.Fatalf("%s\nin schedule %d, with %d preemptions:\n%s", res.Failure, res.Schedules, res.Preemptions, trace)
			}
			require.Greater(t, res.Schedules, 1)
			t.Logf("%d schedules of up to %d steps and %d preemptions", res.Schedules, res.Longest, res.Preemptions)
		})
	}
	for _, b := range bugs {
		t.Run("seeded/"+b.name, func(t *testing.T) {
			t.Parallel()
			require.Equal(t, 1, seeded[b.name], "%s must hold %q once: bring the bug up to date with the code", b.function, b.old)
			res := search(t, command, "-bug", b.name, b.scenario)
			require.NotEmpty(t, res.Failure, "%s passed all %d schedules", b.scenario, res.Schedules)
			require.Contains(t, res.Failure, b.symptom)
			summary, _, _ := strings.Cut(res.Failure, "\n")
			t.Logf("caught by %s in schedule %d, with %d preemptions: %s", b.scenario, res.Schedules, res.Preemptions, summary)
		})
	}
}

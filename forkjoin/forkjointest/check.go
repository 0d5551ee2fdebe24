package forkjointest

import (
	"context"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/magpie/magpie/forkjoin/internal/checkpool"
	"github.com/magpie/magpie/internal/bubble"
)

const seeds = 20

// Check runs test as 20 subtests, named seed=0 and so on, each with a checking
// pool in ctx. A call whose context carries no pool, such as context.Background(),
// uses that pool too, if test's goroutine or a checked task makes it. A subtest that
// fails prints the command that replays it.
//
// A checking pool runs the branches, forks and iterations that could run at once on
// separate goroutines, however short the input, and one at a time:
//
//   - The seed decides their order, as long as they wait only for tasks.
//   - The race detector sees only the order that the program has. The pool adds
//     none, except between pieces of work that it gives the same [forkjoin.Task.Worker]
//     index, [forkjoin.Local] value or RangeWith state. The iterations of a loop
//     of more than 256 share goroutines, differently for each seed.
//   - Any use of another function's *Task, or of one whose function has returned,
//     panics. Context, Err and Fail stay safe, and ShouldSplit panics only under
//     the race detector.
//   - Under some seeds Worker returns GOMAXPROCS, as it may under load.
//   - Under the last two, whatever a worker might steal is locked to a thread. If it
//     calls an iter.Pull iterator that was made elsewhere, Go ends the process, as it
//     would after a steal. The stack then shows the call.
//
// A program that is right on an ordinary pool passes, also if its forks talk over
// channels. A split costs tens of microseconds, so keep the inputs small. To use
// testing/synctest, start the bubble inside test.
func Check(t *testing.T, test func(t *testing.T, ctx context.Context)) {
	t.Helper()
	if test == nil {
		t.Fatal("forkjointest.Check: test is nil")
	}
	if bubble.Inside() {
		t.Fatal("forkjointest.Check: a synctest bubble allows no subtests; call synctest.Test inside Check instead")
	}
	var series checkpool.Series
	for seed := range seeds {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) {
			ctx, closePool := series.With(testContext{t.Context()}, t.Name(), uint64(seed))
			returned := false
			t.Cleanup(func() {
				closePool()
				// A test that panics is marked as failed only after its cleanups.
				if t.Failed() || !returned && !t.Skipped() {
					t.Log("to replay:", replayCommand(t.Name()))
				}
			})
			test(t, ctx)
			returned = true
		})
	}
}

// A testContext has no channel within a bubble. The test outlasts the bubble, and
// a wait on a channel from outside would stop the bubble's clock.
type testContext struct{ context.Context }

func (c testContext) Done() <-chan struct{} {
	if bubble.Inside() {
		return nil
	}
	return c.Context.Done()
}

// replayCommand returns a shell command that runs the named test of this binary.
func replayCommand(name string) string {
	flags, pkg := "", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		if path, ok := strings.CutSuffix(info.Path, ".test"); ok && path != "command-line-arguments" {
			pkg = " " + path
		}
		for _, s := range info.Settings {
			switch s.Key {
			case "-race":
				flags += " -race"
			case "-tags":
				flags += " -tags " + quote(s.Value)
			}
		}
	}
	return "go test" + flags + " -run " + quote("^"+regexp.QuoteMeta(name)+"$") + pkg
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

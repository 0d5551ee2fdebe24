package profile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/forkjoin/profile"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// job has most of its work in a tree, and most of its span in what follows.
func job(t *forkjoin.Task) error {
	spend(1)
	forkjoin.Do(t, build, aside)
	t.Go(finish)
	return nil
}

func build(t *forkjoin.Task) { tree(t, 5); spend(2) }
func aside(t *forkjoin.Task) { tree(t, 1) }

func finish(*forkjoin.Task) error {
	spend(6)
	return nil
}

func TestStacksAreTheForkAncestryWhoeverRunsThem(t *testing.T) {
	for _, workers := range []int{1, 8} {
		r := exactly(t, workers, job)
		assert.Equal(t, workers > 1, r.Steals > 0, "%d steals on %d workers", r.Steals, workers)
		p := written(t, r)
		assert.Equal(t, map[string]float64{
			"job": 1, "job > build": 2, "job > build > tree": 32, "job > aside > tree": 2, "job > finish": 6,
		}, byStack(t, p, "work"))
		assert.Equal(t, map[string]float64{
			"job": 1, "job > build": 2, "job > build > tree": 1, "job > finish": 6,
		}, byStack(t, p, "span"))
		assert.Equal(t, map[string]float64{
			"job": 1, "job > build": 1, "job > build > tree": 62, "job > aside": 1, "job > aside > tree": 2, "job > finish": 1,
		}, byStack(t, p, "tasks"))
	}
}

func ping(t *forkjoin.Task, n int) {
	if spend(1); n > 0 {
		forkjoin.SplitDo(t, pong, n-1, n-1)
	}
}

func pong(t *forkjoin.Task, n int) {
	if spend(2); n > 0 {
		forkjoin.SplitDo(t, ping, n-1, n-1)
	}
}

func rally(t *forkjoin.Task) error {
	pong(t, 4)
	return nil
}

func TestMutualRecursionIsFolded(t *testing.T) {
	p := written(t, exactly(t, 2, rally))
	assert.Equal(t, map[string]float64{"rally": 2, "rally > ping": 2 + 8, "rally > ping > pong": 8 + 32}, byStack(t, p, "work"))
	assert.Equal(t, map[string]float64{"rally": 2, "rally > ping": 2, "rally > ping > pong": 4}, byStack(t, p, "span"))
}

func phases(t *forkjoin.Task) error {
	spend(1)
	t.SetName("read")
	spend(2)
	t.SetName("line\nbreak")
	tree(t, 2)
	t.SetName("")
	spend(4)
	return nil
}

func TestANameTakesTheRestOfItsTask(t *testing.T) {
	assert.Equal(t, map[string]float64{
		"phases": 5, `phases > "read"`: 2, `phases > "line\nbreak" > tree`: 4,
	}, byStack(t, written(t, exactly(t, 2, phases)), "work"))
}

func TestANameForEveryTaskLosesNoTimeAndStaysBounded(t *testing.T) {
	const n = 3000
	r := exactly(t, 2, func(t *forkjoin.Task) error {
		for i := range n {
			t.SetName(fmt.Sprint("step ", i))
			spend(1)
		}
		return nil
	})
	spans := byStack(t, written(t, r), "span")
	assert.Equal(t, n*unit, r.Span)
	assert.Len(t, spans, 1001)
	for stack, units := range spans {
		if units != 1 {
			assert.Contains(t, stack, "(other names)")
		}
	}
}

func loops(t *forkjoin.Task) error { return errors.Join(load(t.Context()), stream(t.Context())) }

func load(ctx context.Context) error {
	return parallel.For(ctx, 10, func(int) error { spend(1); return nil })
}

func stream(ctx context.Context) error {
	for _, err := range parallel.MapSeq(ctx, slices.Values([]int{3}), func(n int) (int, error) { spend(n); return n, nil }) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestParallelCallsAreKnownByTheirCallers(t *testing.T) {
	assert.Equal(t, map[string]float64{
		"loops > parallel.For in load": 10, "loops > parallel.MapSeq": 3,
	}, byStack(t, written(t, exactly(t, 2, loops)), "work"))
}

func TestGoToolPprofOpensTheProfile(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "job.pprof"))
	require.NoError(t, err)
	require.NoError(t, exactly(t, 2, job).WriteProfile(f))
	require.NoError(t, f.Close())

	out := testenv.GoTool(t, "pprof", "-top", "-sample_index=span", f.Name())
	assert.Regexp(t, `^Type: span\n(.*\n)+.*cum%\n +120ms +60.00% .*\.finish\n`, out)
}

func TestWriteProfileReportsWhatWentWrong(t *testing.T) {
	r := exactly(t, 1, job)
	reader, closed := io.Pipe()
	reader.Close()
	assert.ErrorIs(t, r.WriteProfile(closed), io.ErrClosedPipe)
	assert.ErrorContains(t, r.WriteProfile(nil), "nil Writer")
	assert.ErrorContains(t, (*profile.Report)(nil).WriteProfile(io.Discard), "nil Report")
	assert.Empty(t, written(t, new(profile.Report)).Sample)
}

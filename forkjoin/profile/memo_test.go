package profile_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeysAndBranchesOfSplitNCarryTheLabelsOfTheirRun(t *testing.T) {
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
	m := forkjoin.NewMemo(func(*forkjoin.Task, int) (string, error) { return ownLabels(), nil })
	require.NoError(t, p.Do(user("ann"), func(w *forkjoin.Task) error {
		branches := make([]string, 4)
		forkjoin.SplitN(w, 4, func(_ *forkjoin.Task, i int) { branches[i] = ownLabels() })
		for _, labels := range append(branches, must(m.GetAll(w, 1, 2, 3, 4))...) {
			assert.Equal(t, "pool=p user=ann", labels)
		}
		return nil
	}))
}

func TestHandlerNamesAnAwaitedKeyIfThatIsSafe(t *testing.T) {
	type pair struct{ row, column int }
	for key, name := range map[any]string{"fmt": "fmt", pair{1, 2}: "{1 2}", &pair{1, 2}: "", unit: ""} {
		synctest.Test(t, func(t *testing.T) {
			p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
			m := forkjoin.NewMemo(func(*forkjoin.Task, any) (int, error) { spend(1); return 0, nil })
			for range 2 {
				forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) { return m.Get(t, key) })
				synctest.Wait()
			}
			assert.Equal(t, [][]task{{{"task", "waiting", "", "p"}, {"task", "started", name, "p"}}}, look(t).Waits)
		})
	}
}

func slowBranch(*forkjoin.Task, int) { spend(1) }

func TestHandlerShowsTheFunctionOfAStolenHalfOfSplitN(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
		forkjoin.Async(context.Background(), p, func(t *forkjoin.Task) (int, error) {
			forkjoin.SplitN(t, 8, slowBranch)
			return 0, nil
		})
		synctest.Wait()
		workers := find(t, look(t).Pools, "p").Workers
		assert.Contains(t, workers[0].Site+workers[1].Site, "slowBranch")
	})
}

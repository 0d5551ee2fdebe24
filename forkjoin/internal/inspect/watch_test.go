package inspect_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/internal/inspect"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func nothing(*forkjoin.Task) error { return nil }

func TestOnlyABusyGroupHasATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 2})
		e := testenv.Start(t, executor.New, executor.Config{Name: "e", Core: 1})
		ticking := func() []bool { return []bool{inspect.Watching("p"), inspect.Watching("e")} }
		assert.Equal(t, []bool{false, false}, ticking(), "before the first task")
		for _, idle := range []time.Duration{3 * inspect.Round, 0} {
			assert.NoError(t, p.Do(bg, nothing))
			assert.NoError(t, e.Execute(bg, func(context.Context) {}))
			time.Sleep(idle)
			synctest.Wait()
			assert.Equal(t, []bool{idle == 0, idle == 0}, ticking(), "%v after a task", idle)
		}
	})
}

func TestTheDefaultPoolTakesNoTimerFromABubble(t *testing.T) {
	p := forkjoin.Default()
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			assert.NoError(t, p.Do(bg, nothing))
			assert.False(t, inspect.InRound("default"))
		})
		testenv.Eventually(t, "a round begins", func() bool { return p.Do(bg, nothing) == nil && inspect.InRound("default") })
		testenv.Eventually(t, "it ends", func() bool { return !inspect.InRound("default") })
	}
}

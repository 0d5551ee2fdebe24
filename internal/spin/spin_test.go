package spin

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/magpie/magpie/internal/testenv"
)

func setProcs(t *testing.T, n int) {
	previous := runtime.GOMAXPROCS(n)
	refresh()
	t.Cleanup(func() {
		runtime.GOMAXPROCS(previous)
		refresh()
	})
}

// polls returns how often b polls in vain before it gives up.
func polls(b *Budget, brief bool) (n int) {
	b.Until(brief, func() bool { n++; return false })
	return n
}

func TestOneProcessorNeverPolls(t *testing.T) {
	setProcs(t, 1)
	assert.Zero(t, polls(new(Budget), false))
}

func TestBudgetShrinksProbesAndRecovers(t *testing.T) {
	testenv.NeedThreads(t)
	setProcs(t, 2)
	for brief, full := range map[bool]int{false: maxRounds, true: briefRounds} {
		var b Budget
		for i := range probeEvery {
			assert.Equal(t, full>>min(i, maxShift), polls(&b, brief))
		}
		assert.Equal(t, full, polls(&b, brief), "a probe")
		b.Restore()
		polls(&b, brief)
		assert.True(t, b.Until(brief, func() bool { return true }))
		assert.Equal(t, full, polls(&b, brief), "after a success")
	}
}

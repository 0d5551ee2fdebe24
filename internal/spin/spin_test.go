package spin

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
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
func polls(b *Budget) (n int) {
	b.Until(func() bool { n++; return false })
	return n
}

func TestOneProcessorNeverPolls(t *testing.T) {
	setProcs(t, 1)
	assert.Zero(t, polls(new(Budget)))
}

func TestBudgetShrinksProbesAndRecovers(t *testing.T) {
	setProcs(t, 2)
	var b Budget
	for i := range probeEvery {
		assert.Equal(t, maxRounds>>min(i, maxShift), polls(&b))
	}
	assert.Equal(t, maxRounds, polls(&b), "a probe")
	assert.True(t, b.Until(func() bool { return true }))
	assert.Equal(t, maxRounds, polls(&b), "after a success")
}

package jobs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/bench/internal/harness"
)

func TestUTST1HasItsPublishedCounts(t *testing.T) {
	e := &harness.Env{Workers: 2}
	p, err := e.Pool()
	require.NoError(t, err)
	assert.NoError(t, UTS(T1).On(p)())
	assert.NoError(t, e.Close())
}

package sorts

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASortThatLosesAnElementIsCaught(t *testing.T) {
	input := digest([]uint64{4, 1, 3, 2})
	assert.NoError(t, numberSort.verify([]uint64{1, 2, 3, 4}, input))
	assert.ErrorContains(t, numberSort.verify([]uint64{1, 1, 4, 4}, input), "not a permutation")
	assert.ErrorContains(t, numberSort.verify([]uint64{2, 1, 3, 4}, input), "not sorted")
}

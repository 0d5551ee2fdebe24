package jobs

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASortThatLosesAnElementIsCaught(t *testing.T) {
	input := Digests([]int{4, 1, 3, 2}, 2)
	assert.NoError(t, CheckSorted([]int{1, 4, 2, 3}, input, cmp.Compare))
	assert.ErrorContains(t, CheckSorted([]int{1, 4, 2, 2}, input, cmp.Compare), "not a permutation")
	assert.ErrorContains(t, CheckSorted([]int{1, 2, 3, 4}, input, cmp.Compare), "not a permutation")
	assert.ErrorContains(t, CheckSorted([]int{1, 4, 3, 2}, input, cmp.Compare), "not sorted")
}

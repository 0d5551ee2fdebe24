package bubble_test

import (
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/stretchr/testify/assert"
)

func TestInsideIsTrueOnlyInABubble(t *testing.T) {
	assert.False(t, bubble.Inside())
	synctest.Test(t, func(t *testing.T) { assert.True(t, bubble.Inside()) })
}

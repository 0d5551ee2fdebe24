package bubble_test

import (
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/stretchr/testify/assert"
)

func TestInsideIsTrueOnlyInABubble(t *testing.T) {
	assert.False(t, bubble.Inside())
	synctest.Test(t, func(t *testing.T) { assert.True(t, bubble.Inside()) })
}

func TestIDIsSharedWithinABubbleAndNotBetweenThem(t *testing.T) {
	ids := map[string]bool{bubble.ID(): true}
	for range 20 {
		synctest.Test(t, func(t *testing.T) {
			id := bubble.ID()
			ids[id] = true
			go func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				assert.Equal(t, id, bubble.ID())
			}()
		})
	}
	assert.Len(t, ids, 21)
	assert.Empty(t, bubble.ID())
}

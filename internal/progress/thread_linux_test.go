package progress

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHookedThreadEndsThoughATaskUnlockedItOnceTooOften(t *testing.T) {
	p, err := forkjoin.New(forkjoin.Config{Workers: 1, Threads: hooked})
	require.NoError(t, err)
	ctx, thread := forkjoin.WithPool(bg, p), 0
	run(t, ctx, func(*task) { thread = syscall.Gettid(); runtime.UnlockOSThread() })
	run(t, ctx, func(*task) { pause(); assert.Equal(t, thread, syscall.Gettid()) })
	require.NoError(t, p.Close())
	testenv.Eventually(t, "the thread has ended", func() bool {
		_, err := os.Stat(fmt.Sprint("/proc/self/task/", thread))
		return os.IsNotExist(err)
	})
}

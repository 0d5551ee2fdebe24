package executor_test

import (
	"context"
	"os"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
)

func TestTasksRunOnTheirWorkersNamedThread(t *testing.T) {
	var thread int
	e := start(t, executor.Config{Name: "mail", Core: 1, Threads: forkjoin.Threads{
		OnStart: func(int) { thread = unix.Gettid() },
	}})
	for range 20 {
		get(t, submit(t, e, func(context.Context) (int, error) {
			assert.Equal(t, thread, unix.Gettid())
			name, err := os.ReadFile("/proc/thread-self/comm")
			assert.Equal(t, "mail/0\n", string(name))
			return 0, err
		}))
	}
}

package progress

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheseAreTheExamplesOfTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/deadlocks.md")
	require.NoError(t, err)
	here, err := os.ReadFile("manual_test.go")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.Contains(t, string(here), string(example[1]))
	}
}

func TestTheManualsRingIsReported(t *testing.T) {
	assert.ErrorIs(t, forkjoin.Default().Do(bg, ring), forkjoin.ErrDeadlock)
}

func TestTheManualsBarrierTakesOverAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.NoError(t, slowBarrier(bg))
		assert.Greater(t, time.Since(start), 7*24*time.Hour)
	})
}

func TestTheManualsHangsHang(t *testing.T) {
	testenv.Alone(t, func() {
		for _, hang := range []func(context.Context) error{meet, shutOut, giveUp} {
			assertDeadlocks(t, func(*testing.T) { hang(bg) })
		}
	})
}

// assertDeadlocks checks that a bubble reports test as a deadlock. Its goroutines stay for good.
func assertDeadlocks(t *testing.T, test func(*testing.T), about ...any) {
	promptly(t, func() {
		defer func() { assert.Contains(t, fmt.Sprint(recover()), "all goroutines in bubble are blocked", about...) }()
		synctest.Test(t, test)
	})
}

func ring(t *forkjoin.Task) error {
	futures := make(map[string]*forkjoin.Future[int])
	made := make(chan struct{})
	for name, next := range map[string]string{"a": "b", "b": "a"} {
		futures[name] = forkjoin.Fork(t, func(t *forkjoin.Task) (int, error) {
			t.SetName(name)
			<-made
			return futures[next].Join(t)
		})
	}
	close(made)
	return nil
}

func meet(ctx context.Context) error {
	var wg sync.WaitGroup
	wg.Add(1000)
	return parallel.For(ctx, 1000, func(int) error { wg.Done(); wg.Wait(); return nil })
}

func slowBarrier(ctx context.Context) error {
	p, _ := forkjoin.New(forkjoin.Config{Workers: 2})
	defer p.Close()
	return p.Do(ctx, func(t *forkjoin.Task) error {
		var wg sync.WaitGroup
		wg.Add(30)
		for range 30 {
			t.Go(func(*forkjoin.Task) error { wg.Done(); wg.Wait(); return nil })
		}
		return nil
	})
}

func shutOut(ctx context.Context) error {
	p, _ := forkjoin.New(forkjoin.Config{Workers: 1, MaxSpares: -1})
	defer p.Close()
	return p.Do(ctx, func(*forkjoin.Task) error {
		<-forkjoin.Async(ctx, p, func(*forkjoin.Task) (int, error) { return 0, nil }).Done()
		return nil
	})
}

func giveUp(ctx context.Context) error {
	p, _ := forkjoin.New(forkjoin.Config{Workers: 1, MaxSpares: -1})
	defer p.Close()
	return p.Do(ctx, func(*forkjoin.Task) error {
		stop := make(chan int)
		defer close(stop)
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, err := forkjoin.Async(ctx, p, func(*forkjoin.Task) (int, error) { return <-stop, nil }).Get(brief)
		return err
	})
}

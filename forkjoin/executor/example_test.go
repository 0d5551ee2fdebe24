package executor_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin/executor"
)

func ExampleNew() {
	// Up to 4 workers and 100 waiting tasks; past that, submitters wait.
	e, err := executor.New(executor.Config{
		Name: "mail", Core: 2, Max: 4, KeepAlive: time.Minute,
		Queue: executor.Bounded(100), OnFull: executor.Block,
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 1000 {
		if err := e.Execute(context.Background(), func(context.Context) {}); err != nil {
			log.Fatal(err)
		}
	}
	e.Close()
	fmt.Println(e.Stats().Completed)
	// Output: 1000
}

func ExampleExecutor_Execute() {
	e, _ := executor.New(executor.Single())
	defer e.Close()

	// The work is to go on after the request has ended.
	request, end := context.WithCancel(context.Background())
	defer end()
	err := e.Execute(context.WithoutCancel(request), func(context.Context) {
		fmt.Println("receipt sent")
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: receipt sent
}

func ExampleSubmit() {
	e, _ := executor.New(executor.Fixed(2))
	defer e.Close()

	ctx := context.Background()
	f, err := executor.Submit(ctx, e, func(context.Context) (int, error) { return 6 * 7, nil })
	if err != nil {
		log.Fatal(err) // the task was refused
	}
	fmt.Println(f.Get(ctx))
	// Output: 42 <nil>
}

func ExampleThen() {
	disk, _ := executor.New(executor.Cached())
	defer disk.Close()
	cpu, _ := executor.New(executor.Fixed(2))
	defer cpu.Close()

	ctx := context.Background()
	text, _ := executor.Submit(ctx, disk, func(context.Context) (string, error) { return "one for sorrow", nil })
	words := executor.Then(ctx, cpu, text, func(_ context.Context, s string) (int, error) {
		return len(strings.Fields(s)), nil
	})
	fmt.Println(words.Get(ctx))
	// Output: 3 <nil>
}

func ExampleAfter() {
	e, _ := executor.New(executor.Single())
	defer e.Close()

	ctx := context.Background()
	reminder, _ := executor.After(ctx, e, time.Hour, func(context.Context) (string, error) { return "late", nil })
	reply, _ := executor.After(ctx, e, time.Millisecond, func(context.Context) (string, error) { return "in time", nil })
	fmt.Println(reply.Get(ctx))
	fmt.Println(reminder.Cancel()) // or Close would wait for it
	// Output:
	// in time <nil>
	// true
}

func ExampleExecutor_AtFixedRate() {
	e, _ := executor.New(executor.Single())
	defer e.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	beats := 0
	series, _ := e.AtFixedRate(ctx, 0, time.Millisecond, func(context.Context) error {
		if beats++; beats == 3 {
			stop()
		}
		return nil
	})
	_, err := series.Get(context.Background())
	fmt.Println(beats, err)
	// Output: 3 context canceled
}

func ExampleExecutor_WithFixedDelay() {
	e, _ := executor.New(executor.Single())
	defer e.Close()

	series, _ := e.WithFixedDelay(context.Background(), 0, time.Hour, func(context.Context) error {
		fmt.Println("sweep")
		e.Shutdown()
		return nil
	})
	_, err := series.Get(context.Background())
	fmt.Println(err)
	// Output:
	// sweep
	// executor: shut down
}

func ExamplePolicy() {
	logAndAbort := func(ctx context.Context, r *executor.Rejection) error {
		fmt.Println(r)
		return executor.Abort(ctx, r)
	}
	e, _ := executor.New(executor.Config{Name: "mail", Core: 1, Queue: executor.Handoff(), OnFull: logAndAbort})
	defer e.ShutdownNow()

	ctx := context.Background()
	e.Execute(ctx, func(ctx context.Context) { <-ctx.Done() })
	err := e.Execute(ctx, func(context.Context) {}, executor.WithName("digest"))
	fmt.Println(errors.Is(err, executor.ErrRejected))
	// Output:
	// "mail" has no room for "digest": workers 1 (core 1, max 1), active 1, queued 0 of 0
	// true
}

func ExamplePriority() {
	e, _ := executor.New(executor.Config{Core: 1, Queue: executor.Priority(0)})
	defer e.Close()

	ctx := context.Background()
	queued := make(chan struct{})
	e.Execute(ctx, func(context.Context) { <-queued })
	for priority, name := range []string{"newsletter", "receipt", "alarm"} {
		e.Execute(ctx, func(context.Context) { fmt.Println(name) }, executor.WithPriority(priority))
	}
	close(queued)
	// Output:
	// alarm
	// receipt
	// newsletter
}

func ExampleExecutor_Resize() {
	e, _ := executor.New(executor.Fixed(2))
	defer e.Close()

	fmt.Println(e.Resize(8, 8), e.Stats().Max)
	// Output: <nil> 8
}

func ExampleExecutor_AwaitTermination() {
	e, _ := executor.New(executor.Fixed(1))
	e.Execute(context.Background(), func(ctx context.Context) { <-ctx.Done() })

	// Allow some time to finish, and then insist.
	e.Shutdown()
	grace, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	if err := e.AwaitTermination(grace); err != nil {
		fmt.Println(err)
		e.ShutdownNow()
	}
	fmt.Println(e.AwaitTermination(context.Background()))
	// Output:
	// context deadline exceeded
	// <nil>
}

func ExampleExecutor_ShutdownNow() {
	old, _ := executor.New(executor.Single())
	defer old.Close()
	executor.After(context.Background(), old, time.Hour, func(context.Context) (int, error) {
		return fmt.Println("backing up")
	}, executor.WithName("backup"))

	next, _ := executor.New(executor.Single())
	defer next.Close()
	for _, task := range old.ShutdownNow() {
		fmt.Println("moving", task.Name)
		task.SubmitTo(next)
	}
	// Output:
	// moving backup
	// backing up
}

func ExampleInvokeAll() {
	e, _ := executor.New(executor.Fixed(2))
	defer e.Close()
	words := func(text string) func(context.Context) (int, error) {
		return func(context.Context) (int, error) { return len(strings.Fields(text)), nil }
	}
	fmt.Println(executor.InvokeAll(context.Background(), e, words("one for sorrow"), words("joy")))
	// Output: [3 1] <nil>
}

func ExampleInvokeAny() {
	e, _ := executor.New(executor.Fixed(2))
	defer e.Close()
	stuck := func(ctx context.Context) (string, error) {
		<-ctx.Done() // the mirror's success cancels it
		return "", ctx.Err()
	}
	mirror := func(context.Context) (string, error) { return "from the mirror", nil }
	fmt.Println(executor.InvokeAny(context.Background(), e, stuck, mirror))
	// Output: from the mirror <nil>
}

func ExampleEvent() {
	cfg := executor.Single()
	cfg.OnDone = func(_ context.Context, ev executor.Event) {
		fmt.Println(ev.Name, ev.Started, ev.Err) // a metric would take ev.Waited and ev.Ran
	}
	e, _ := executor.New(cfg)
	defer e.Close()
	executor.Submit(context.Background(), e, func(context.Context) (int, error) {
		return 0, errors.New("no route")
	}, executor.WithName("send"))
	// Output: send true no route
}

func ExampleConfig_coreTimeout() {
	// Up to 8 workers and a queue, but no worker after a quiet minute.
	cfg := executor.Fixed(8)
	cfg.CoreTimeout, cfg.KeepAlive = true, time.Minute
	e, _ := executor.New(cfg)
	defer e.Close()
	e.Execute(context.Background(), func(context.Context) { fmt.Println("on a new worker") })
	// Output: on a new worker
}

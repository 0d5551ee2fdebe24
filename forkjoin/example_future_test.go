package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

// parse starts converting s on the default pool.
func parse(s string) *forkjoin.Future[int] {
	return forkjoin.Async(context.Background(), nil, func(*forkjoin.Task) (int, error) {
		return strconv.Atoi(s)
	})
}

func ExampleAsync() {
	ctx := context.Background()
	f := forkjoin.Async(ctx, nil, func(*forkjoin.Task) (int, error) { return 6 * 7, nil })
	fmt.Println("the caller goes on")
	fmt.Println(f.Get(ctx))
	// Output:
	// the caller goes on
	// 42 <nil>
}

func ExampleNewPromise() {
	promise, reply := forkjoin.NewPromise[string]()
	go promise.Resolve("pong")
	fmt.Println(reply.Get(context.Background()))
	fmt.Println(promise.Reject(errors.New("too late")))
	// Output:
	// pong <nil>
	// false
}

func ExampleThen() {
	ctx := context.Background()
	binary := forkjoin.Then(ctx, parse("42"), func(_ context.Context, n int) (string, error) {
		return fmt.Sprintf("%b", n), nil
	})
	fmt.Println(binary.Get(ctx))
	// Output: 101010 <nil>
}

func ExampleCatch() {
	ctx := context.Background()
	port := forkjoin.Catch(ctx, parse("http"), func(_ context.Context, err error) (int, error) {
		if errors.Is(err, strconv.ErrSyntax) {
			return 80, nil
		}
		return 0, err
	})
	fmt.Println(port.Get(ctx))
	// Output: 80 <nil>
}

func ExampleAll() {
	fmt.Println(forkjoin.All(parse("1"), parse("2"), parse("3")).Get(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleAny() {
	fmt.Println(forkjoin.Any(parse("one"), parse("2"), parse("three")).Get(context.Background()))
	// Output: 2 <nil>
}

func ExampleFuture_Cancel() {
	ctx := context.Background()
	_, input := forkjoin.NewPromise[int]()
	doubled := forkjoin.Then(ctx, input, func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	fmt.Println(doubled.Cancel())
	fmt.Println(doubled.Get(ctx))
	// Output:
	// true
	// 0 context canceled
}

func ExampleCompleted() {
	ctx := context.Background()
	slow, reply := forkjoin.NewPromise[int]()
	futures := []*forkjoin.Future[int]{reply, parse("2")}
	for i, err := range forkjoin.Completed(ctx, futures...) {
		if err != nil {
			fmt.Println(err)
			break
		}
		v, _ := futures[i].Get(ctx)
		fmt.Println("future", i, "gave", v)
		slow.Resolve(1)
	}
	// Output:
	// future 1 gave 2
	// future 0 gave 1
}

func ExamplePool_Shutdown() {
	pool, err := forkjoin.New(forkjoin.Config{})
	if err != nil {
		log.Fatal(err)
	}
	endless := forkjoin.Async(context.Background(), pool, func(t *forkjoin.Task) (int, error) {
		<-t.Context().Done()
		return 0, t.Err()
	})

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(pool.Shutdown(ctx))
	fmt.Println(endless.Get(context.Background()))
	// Output:
	// context deadline exceeded
	// 0 forkjoin: pool is closed
}

// Package netns stands for a library that changes its caller's thread.
package netns

import (
	"context"
	"io"
	"runtime"
)

func Enter(context.Context) { runtime.LockOSThread() } // want Enter:"locks"

func Leave() { runtime.UnlockOSThread() } // want Leave:"unlocks"

func Visit() {
	runtime.LockOSThread()
	defer Leave()
}

func Hold() (release func()) {
	runtime.LockOSThread()
	return func() { Leave() }
}

type handle struct{}

func (handle) Close() error { Leave(); return nil } // want Close:"unlocks"

func Open() (io.Closer, error) {
	runtime.LockOSThread()
	return handle{}, nil
}

// Package progress holds no code. Its tests use the public API to check the two sides
// of docs/deadlocks.md: that a fork is as live as a goroutine, and that a limit stays a
// limit. They have a process to themselves, since a pool goes by the load of its process.
//
// To try more random programs:
//
//	go test ./internal/progress -run Random -cpu 1,2,8 -programs 5000
package progress

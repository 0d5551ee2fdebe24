//go:build !race

package engine

// checked turns on the test that each *Task is used by its own function.
const checked = false

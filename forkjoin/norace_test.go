//go:build !race

package forkjoin_test

const raceEnabled = false

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/magpie/magpie/bench/internal/harness"
)

func TestMain(m *testing.M) {
	harness.ServeChild(suites)
	os.Exit(m.Run())
}

func TestEverySuiteGivesRightResultsAtSmallSizes(t *testing.T) {
	for _, s := range suites {
		t.Run(s.Name, func(t *testing.T) { assert.NoError(t, s.Verify()) })
	}
}

func BenchmarkSuite(b *testing.B) {
	for _, s := range suites {
		s.Benchmark(b)
	}
}

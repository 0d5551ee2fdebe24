package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUTST1HasItsPublishedCounts(t *testing.T) {
	e := &env{workers: 2}
	p, err := e.pool()
	require.NoError(t, err)
	assert.NoError(t, utsJob(utsT1).on(p)())
	assert.NoError(t, e.close())
}

package explore

import "slices"

const (
	executor = "forkjoin/executor"
	engine   = "forkjoin/internal/engine"
	pool     = "forkjoin/internal/pool"
	scope    = "forkjoin/internal/scope"
)

var bugs = slices.Concat(dequeBugs, sleepBugs, lendBugs, monitorBugs, standInBugs, engineBugs, poolBugs, loopBugs, executorBugs)

package explore

var loopBugs = []bug{
	{
		name:     "thief-ignores-the-owners-claim",
		function: "forkjoin/parallel/internal/control.cut",
		old:      "next := c.next.Load(); next > lo",
		new:      "next := lo; next > lo",
		scenario: "loop-halve", symptom: "run 2 times",
	},
	{
		name:     "owner-drops-a-claim-that-was-cut-short",
		function: "forkjoin/parallel/internal/control.salvage",
		old:      "min(from+n, end)",
		new:      "min(from, end)",
		scenario: "loop-ranges", symptom: "run 0 times",
	},
	{
		name:     "thief-passes-over-a-last-iteration",
		function: "forkjoin/parallel/internal/control.join",
		old:      "c.len() == 0 && (c.alone() || l.sweep() == nil)",
		new:      "c.len() <= 1",
		scenario: "loop-long-iteration", symptom: "deadlock",
	},
	{
		name:     "a-batch-on-its-way-is-unseen",
		function: "forkjoin/parallel/internal/control.reserve",
		old:      "c.end.Store(math.MaxUint64)",
		new:      "",
		scenario: "loop-batch", symptom: "deadlock",
	},
	{
		name:     "walker-leaves-with-its-pile",
		function: "forkjoin/parallel/internal/control.leave",
		old:      "w.left = append(w.left, rest...)",
		new:      "",
		scenario: "walk-tree", symptom: "visited 0 times",
	},
}

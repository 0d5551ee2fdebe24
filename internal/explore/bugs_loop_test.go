package explore

var loopBugs = []bug{
	{
		name:     "halve-ignores-the-owners-claim",
		function: "forkjoin/parallel/internal/control.halve",
		old:      "next := c.next.Load(); next > lo",
		new:      "next := lo; next > lo",
		scenario: "loop-halve", symptom: "run 2 times",
	},
	{
		name:     "refill-drops-a-claim-that-was-cut-short",
		function: "forkjoin/parallel/internal/control.Refill",
		old:      "c.next.Store(uint64(from))",
		new:      "c.next.Store(c.end.Load())",
		scenario: "loop-ranges", symptom: "run 0 times",
	},
	{
		name:     "thief-passes-over-a-last-iteration",
		function: "forkjoin/parallel/internal/control.len",
		old:      "return end - min(next, end)",
		new:      "return end - min(next+1, end)",
		scenario: "loop-long-iteration", symptom: "deadlock",
	},
	{
		name:     "walker-leaves-with-its-pile",
		function: "forkjoin/parallel.leave",
		old:      "w.left = append(w.left, m.close()...)",
		new:      "m.close()",
		scenario: "walk-tree", symptom: "visited 0 times",
	},
}

package explore

var poolBugs = []bug{
	{
		name:     "leave-reads-the-lane-unlocked",
		function: pool + ".leave",
		old:      "counted := l.closed l.mu.Unlock()",
		new:      "l.mu.Unlock(); counted := l.closed",
		scenario: "gate-nested", symptom: "",
	},
	{
		name:     "nested-run-is-not-counted",
		function: pool + ".enterNested",
		old:      "g.left++",
		new:      "",
		scenario: "gate-nested", symptom: "",
	},
	{
		name:     "run-leaves-before-it-settles",
		function: pool + ".Finish",
		old:      "r.node.Settle()",
		new:      "defer r.node.Settle()",
		scenario: "gate-stages", symptom: "refused",
	},
	{
		name:     "aborted-gate-takes-nested-runs",
		function: pool + ".enterNested",
		old:      "|| g.aborted",
		new:      "",
		scenario: "gate-abort", symptom: "deadlock",
	},
	{
		name:     "reservation-ends-without-signal",
		function: pool + ".unreserve",
		old:      "w.queue.signal()",
		new:      "",
		scenario: "queue-reserve", symptom: "deadlock",
	},
	{
		name:     "cancelled-stage-is-queued",
		function: pool + ".Notify",
		old:      "if !n.Pending() {",
		new:      "if false {",
		scenario: "stage-cancel", symptom: "",
	},
	{
		name:     "stage-stays-queued-when-withdrawn",
		function: pool + ".claim",
		old:      "q.remove(r)",
		new:      "",
		scenario: "stage-expire", symptom: "",
	},

	{
		name:     "scope-opens-without-the-failure",
		function: scope + ".join",
		old:      "s.failure.Store(parent.inherit())",
		new:      "",
		scenario: "scope-open", symptom: "deadlock",
	},
	{
		name:     "watch-starts-without-a-look",
		function: scope + ".Start",
		old:      "s.failure.Load() != nil",
		new:      "false",
		scenario: "scope-open", symptom: "deadlock",
	},
	{
		name:     "done-is-made-unlocked",
		function: scope + ".standard",
		old:      "defer s.lock().Unlock()",
		new:      "",
		scenario: "scope-done", symptom: "deadlock",
	},
	{
		name:     "closed-scope-passes-on-no-end",
		function: scope + ".inherit",
		old:      "return ended",
		new:      "return nil",
		scenario: "scope-close", symptom: "deadlock",
	},
}

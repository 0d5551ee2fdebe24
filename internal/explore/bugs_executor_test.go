package explore

var executorBugs = []bug{
	{
		name:     "stand-in-leaves-without-last-look",
		function: engine + ".StandIn",
		old:      "g.callStandIn()",
		new:      "",
		scenario: "executor-stand-in", symptom: "deadlock",
	},
	{
		name:     "late-task-gets-no-stand-in",
		function: engine + ".Readied",
		old:      "g.Recheck()",
		new:      "",
		scenario: "executor-late-stand-in", symptom: "deadlock",
	},
	{
		name:     "knot-is-not-looked-for",
		function: engine + ".sleep",
		old:      "g.untie(self, wt)",
		new:      "",
		scenario: "executor-knot", symptom: "not at rest",
	},
	{
		name:     "awaited-task-is-not-watched",
		function: executor + ".Watch",
		old:      "t.follow()",
		new:      "",
		scenario: "executor-expire", symptom: "deadlock",
	},
	{
		name:     "scope-is-not-held-by-those-within",
		function: scope + ".hold",
		old:      "s.holds++",
		new:      "return nil",
		scenario: "executor-outlive", symptom: "an accepted task was dropped",
	},
	{
		name:     "shutdown-now-cancels-nothing",
		function: executor + ".ShutdownNow",
		old:      "e.stopper.Stop(ErrShutdown)",
		new:      "",
		scenario: "executor-interrupt", symptom: "deadlock",
	},
	{
		name:     "done-is-made-without-a-look-at-the-stopper",
		function: scope + ".standard",
		old:      "j.cancel(*cause)",
		new:      "",
		scenario: "executor-interrupt", symptom: "deadlock",
	},
}

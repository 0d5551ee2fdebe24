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
		name:     "task-is-admitted-after-its-source-expired",
		function: executor + ".admissible",
		old:      "return s.err()",
		new:      "return nil",
		scenario: "executor-expire", symptom: "deadlock",
	},
	{
		name:     "scope-is-not-held-by-those-within",
		function: scope + ".hold",
		old:      "s.holds++",
		new:      "return nil",
		scenario: "executor-outlive", symptom: "ended with the run",
	},
	{
		name:     "shutdown-now-cancels-nothing",
		function: executor + ".ShutdownNow",
		old:      "e.cancelContexts(ErrShutdown)",
		new:      "",
		scenario: "executor-interrupt", symptom: "deadlock",
	},
}

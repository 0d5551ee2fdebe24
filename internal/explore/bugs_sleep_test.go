package explore

var sleepBugs = []bug{
	{
		name:     "park-without-last-look",
		function: "scheduler.park",
		old:      "s.lastLook()",
		new:      "",
		scenario: "sleep-submit", symptom: "deadlock",
	},
	{
		name:     "park-looks-before-it-stops-searching",
		function: "scheduler.park",
		old:      "s.searching.Add(-1) s.mu.Unlock() s.lastLook()",
		new:      "s.mu.Unlock(); s.lastLook(); s.searching.Add(-1)",
		scenario: "sleep-submit", symptom: "deadlock",
	},
	{
		name:     "park-misses-stop",
		function: "scheduler.park",
		old:      "s.alarms.Load() != alarms",
		new:      "false",
		scenario: "sleep-stop", symptom: "deadlock",
	},
	{
		name:     "finder-wakes-no-successor",
		function: "scheduler.search",
		old:      "s.spread() } s.lastLook()",
		new:      "}",
		scenario: "sleep-burst", symptom: "deadlock",
	},
	{
		name:     "push-signals-first",
		function: "scheduler.Push",
		old:      "w.deque.Push(job) w.published()",
		new:      "w.published(); w.deque.Push(job)",
		scenario: "sleep-push", symptom: "deadlock",
	},
	{
		name:     "block-without-last-look",
		function: "scheduler.Block",
		old:      "s.lastLook()",
		new:      "",
		scenario: "sleep-block", symptom: "deadlock",
	},
	{
		name:     "spare-retires-without-last-look",
		function: "scheduler.finish",
		old:      "s.lastLook()",
		new:      "",
		scenario: "sleep-retire", symptom: "deadlock",
	},
	{
		name:     "borrower-leaves-without-last-look",
		function: "scheduler.Leave",
		old:      "s.lastLook()",
		new:      "",
		scenario: "lend-signal", symptom: "deadlock",
	},

	{
		name:     "last-look-misses-offers",
		function: "scheduler.backlog",
		old:      "+ w.offered(limit)",
		new:      "",
		scenario: "offer-wake", symptom: "deadlock",
	},
	{
		name:     "job-never-ripens",
		function: "scheduler.steal",
		old:      "victim.seen.Store(true)",
		new:      "",
		scenario: "sleep-ripen", symptom: "deadlock",
	},
	{
		name:     "nap-without-look",
		function: "scheduler.nap",
		old:      "!s.src.Pending()",
		new:      "true",
		scenario: "offer-nap", symptom: "deadlock",
	},
	{
		name:     "block-lets-a-thief-nap",
		function: "scheduler.Block",
		old:      "s.endNap()",
		new:      "",
		scenario: "offer-nap", symptom: "deadlock",
	},
}

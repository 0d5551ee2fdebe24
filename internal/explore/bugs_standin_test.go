package explore

var standInBugs = []bug{
	{
		name:     "stand-in-ignores-a-lost-claim",
		function: engine + ".taken",
		old:      "n.Take()",
		new:      "n.Take() || true",
		scenario: "standin-run", symptom: "",
	},
	{
		name:     "needless-stand-in-stays",
		function: engine + ".standIn",
		old:      "hired.Leave()",
		new:      "",
		scenario: "standin-run", symptom: "",
	},
	{
		name:     "stolen-fork-is-not-claimed",
		function: engine + ".choose",
		old:      "return nil } return n.taken()",
		new:      "return nil }; return n",
		scenario: "standin-fork", symptom: "",
	},
	{
		name:     "waiters-stand-in-does-not-claim",
		function: engine + ".serve",
		old:      "slot: true}, n.taken)",
		new:      "slot: true}, func() *Node { return n })",
		scenario: "standin-waiter", symptom: "",
	},
	{
		name:     "rescue-stops-after-one-look",
		function: engine + ".rescue",
		old:      "r.streak = 0 return tick / 2",
		new:      "return scheduler.Never",
		scenario: "standin-meet", symptom: "no tick",
	},
	{
		name:     "branches-get-any-number-of-stand-ins",
		function: engine + ".hasRoom",
		old:      "m.going+r.roaming < size",
		new:      "true",
		scenario: "standin-width", symptom: "branches at once",
	},
	{
		name:     "thief-between-jobs-is-not-counted",
		function: engine + ".hasRoom",
		old:      "r.roaming++",
		new:      "",
		scenario: "standin-width", symptom: "branches at once",
	},
	{
		name:     "request-is-not-listed",
		function: engine + ".request",
		old:      "g.requests.PushBack(&wr.request)",
		new:      "",
		scenario: "request-plain", symptom: "late",
	},
	{
		name:     "refused-task-is-not-woken",
		function: engine + ".serveRequests",
		old:      "wr.alone(g, 0): wr.overdue.Store(true) wr.bell.ring()",
		new:      "wr.alone(g, 0): wr.overdue.Store(true)",
		scenario: "request-task", symptom: "late",
	},

	{
		name:     "newest-fork-is-claimed-without-cas",
		function: engine + ".claimNewest",
		old:      "w.claim(fork)",
		new:      "true",
		scenario: "help-thief", symptom: "",
	},
	{
		name:     "waiter-claims-a-fork-from-below",
		function: engine + ".claimNewest",
		old:      "depthOf(parent.state.Load()) < depthOf(state) ||",
		new:      "",
		scenario: "help-owner", symptom: "does not need",
	},
	{
		name:     "waiter-trusts-an-old-place",
		function: engine + ".claimNewest",
		old:      "|| n.state.Load() != state || first.state.Load() != start",
		new:      "",
		scenario: "help-owner", symptom: "does not need",
	},
}

package explore

var dequeBugs = []bug{
	{
		name:     "pop-takes-last-item-without-cas",
		function: "deque.Pop",
		old:      "won := t == b && r.top.CompareAndSwap(t, t+1)",
		new:      "won := t == b; if won { r.top.Store(t + 1) }",
		scenario: "deque-last-item", symptom: "taken",
	},
	{
		name:     "pop-reads-top-before-reserving",
		function: "deque.Pop",
		old:      "r.bottom.Store(b) if t := r.top.Load(); t >= b {",
		new:      "t := r.top.Load(); r.bottom.Store(b); if t >= b {",
		scenario: "deque-last-item", symptom: "taken",
	},
	{
		name:     "steal-without-cas",
		function: "deque.StealIf",
		old:      "if r.top.CompareAndSwap(t, t+1) {",
		new:      "if r.top.Load() == t { r.top.Store(t + 1)",
		scenario: "deque-never-empty", symptom: "taken",
	},
	{
		name:     "steal-gives-up-after-a-race",
		function: "deque.StealIf",
		old:      "if item == nil { continue",
		new:      "if item == nil { break",
		scenario: "deque-never-empty", symptom: "Steal returned nil",
	},
	{
		name:     "push-reuses-a-slot-not-yet-cleared",
		function: "deque.Push",
		old:      "r.slot(b).Load() != nil",
		new:      "b-r.top.Load() >= int64(len(r.slots))",
		scenario: "deque-grow", symptom: "taken 0 times",
	},
	{
		name:     "resize-keeps-copies-of-stolen-items",
		function: "deque.resize",
		old:      "next.slot(t).Store(nil)",
		new:      "",
		scenario: "deque-grow", symptom: "still holds",
	},
	{
		name:     "resize-freezes-before-linking",
		function: "deque.resize",
		old:      "r.next = next for taken := r.top.Or(frozen);",
		new:      "taken := r.top.Or(frozen); r.next = next; for ;",
		scenario: "deque-grow", symptom: "nil pointer",
	},
	{
		name:     "successor-sets-top-without-cas",
		function: "deque.successor",
		old:      "r.next.top.CompareAndSwap(r.next.start,",
		new:      "r.next.top.Store(",
		scenario: "deque-grow", symptom: "taken twice",
	},

	{
		name:     "retract-without-swap",
		function: "scheduler.Retract",
		old:      "own := o.ticket.Swap(vacant) != stolen",
		new:      "own := o.ticket.Load() != stolen; o.ticket.Store(vacant)",
		scenario: "offer-retract", symptom: "run twice",
	},
	{
		name:     "offers-share-a-ticket",
		function: "scheduler.Offer",
		old:      "s.tickets++",
		new:      "s.tickets = 1",
		scenario: "offer-retract", symptom: "run twice",
	},
	{
		name:     "ticket-comes-before-its-job",
		function: "scheduler.Offer",
		old:      "if o.job.Load() != job {",
		new:      "if o.ticket.Store(stolen + s.tickets + 1); o.job.Load() != job {",
		scenario: "offer-retract", symptom: "run twice",
	},
	{
		name:     "retract-leaves-oldest-too-high",
		function: "scheduler.Retract",
		old:      "s.oldest.Store(o)",
		new:      "",
		scenario: "offer-retract", symptom: "hidden from thieves",
	},
}

package explore

var monitorBugs = []bug{
	{
		name:     "tick-looks-before-it-clears",
		function: "scheduler.tick",
		old:      "m.soon.Store(false)",
		new:      "defer m.soon.Store(false)",
		scenario: "monitor-exit", symptom: "late",
	},
	{
		name:     "signal-sets-no-timer",
		function: "scheduler.signal",
		old:      "s.unattended()",
		new:      "",
		scenario: "monitor-exit", symptom: "late",
	},
	{
		name:     "later-watch-puts-off-a-tick",
		function: "scheduler.Watch",
		old:      "due < m.due.Load() &&",
		new:      "",
		scenario: "monitor-later", symptom: "late",
	},
	{
		name:     "last-look-sets-no-timer",
		function: "scheduler.lastLook",
		old:      "s.unattended()",
		new:      "",
		scenario: "monitor-searcher", symptom: "late",
	},

	{
		name:     "hush-alerts-first",
		function: "scheduler.Hush",
		old:      "w.mode.Store(mode | quiet) w.s.alert()",
		new:      "w.s.alert(); w.mode.Store(mode | quiet)",
		scenario: "quiet-begin", symptom: "late",
	},
	{
		name:     "offer-reads-the-mode-first",
		function: "scheduler.Offer",
		old:      "o.ticket.Store(stolen + s.tickets) if !w.Quiet() {",
		new:      "was := w.Quiet(); o.ticket.Store(stolen + s.tickets); if !was {",
		scenario: "quiet-offer", symptom: "late",
	},
	{
		name:     "announce-tells-no-thief",
		function: "scheduler.announce",
		old:      "w.advertise()",
		new:      "",
		scenario: "quiet-offer", symptom: "late",
	},
	{
		name:     "failed-announce-keeps-its-slot",
		function: "scheduler.announce",
		old:      "s.free.Add(1)",
		new:      "",
		scenario: "quiet-end", symptom: "slots are free",
	},
	{
		name:     "leave-reads-the-mode-without-swap",
		function: "scheduler.Leave",
		old:      "slot := w.mode.Swap(0)&slotted != 0",
		new:      "slot := w.mode.Load()&slotted != 0; w.mode.Store(0)",
		scenario: "quiet-end", symptom: "slots are free",
	},
	{
		name:     "occupy-takes-a-second-slot",
		function: "scheduler.Occupy",
		old:      "w.s.free.Add(1)",
		new:      "",
		scenario: "quiet-end", symptom: "slots are free",
	},
	{
		name:     "monitor-leaves-a-call-quiet",
		function: "scheduler.rouse",
		old:      "!w.announce(mode)",
		new:      "true",
		scenario: "quiet-call", symptom: "late",
	},
}

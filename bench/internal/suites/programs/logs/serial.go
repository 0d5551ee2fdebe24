package logs

// recordsEach is about how many records there are for each client.
const recordsEach = 10

func Serial(records []Record) (Totals, error) {
	t := newTable(len(records) / recordsEach)
	for _, r := range records {
		t.add(r.client, r.sum())
	}
	return t.Totals, nil
}

type table struct {
	Totals
	index map[string]int
}

func newTable(room int) *table {
	return &table{Totals{make([]string, 0, room), make([]Sum, 0, room)}, make(map[string]int, room)}
}

func (t *table) add(client string, s Sum) {
	if i, ok := t.index[client]; ok {
		t.Sums[i] = t.Sums[i].plus(s)
		return
	}
	t.index[client] = len(t.Sums)
	t.Clients, t.Sums = append(t.Clients, client), append(t.Sums, s)
}

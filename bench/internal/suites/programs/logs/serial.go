package logs

func Serial(records []Record) (Totals, error) {
	t := table{index: map[string]int{}}
	for _, r := range records {
		t.add(r.client, r.sum())
	}
	return t.Totals, nil
}

type table struct {
	Totals
	index map[string]int
}

func (t *table) add(client string, s Sum) {
	if i, ok := t.index[client]; ok {
		t.Sums[i] = t.Sums[i].plus(s)
		return
	}
	t.index[client] = len(t.Sums)
	t.Clients, t.Sums = append(t.Clients, client), append(t.Sums, s)
}

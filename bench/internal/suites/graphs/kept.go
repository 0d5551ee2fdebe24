package graphs

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/forkjoin"
)

const (
	keptKeys = 1024
	syncMap  = "sync.Map"
)

// kept measures look-ups of keys that have their results, from two workers at once.
func kept(rounds int) []harness.Workload {
	contenders := func(meter harness.Meter) []harness.Contender {
		on := func(name string, prepare func() func(*forkjoin.Task) (int, error)) harness.Contender {
			return harness.OnPool(name, func(p *forkjoin.Pool) harness.Sample {
				sumOfAll := prepare()
				read := func(t *forkjoin.Task) (err error) {
					for i := 0; i < rounds && err == nil; i++ {
						var sum int
						if sum, err = sumOfAll(t); err == nil {
							err = harness.Expect(sum, keptKeys*(keptKeys-1)/2)
						}
					}
					return err
				}
				return harness.Per(rounds*keptKeys, meter(func() error {
					return p.Do(context.Background(), func(t *forkjoin.Task) error { return errors.Join(forkjoin.Both(t, read, read)) })
				}))
			})
		}
		return []harness.Contender{on(memo, readMemo), on(syncMap, readMap)}
	}
	about := fmt.Sprintf("a look-up of one of %d keys, by each of two workers", keptKeys)
	return []harness.Workload{
		{Name: "kept key", About: about, Workers: two, Contenders: contenders(harness.Timed)},
		{Name: "kept key, allocations", About: about, Unit: harness.Allocs, Workers: two, Contenders: contenders(harness.Allocations)},
	}
}

func readMemo() func(*forkjoin.Task) (int, error) {
	m := forkjoin.NewMemo(func(_ *forkjoin.Task, key int) (int, error) { return key, nil })
	return func(t *forkjoin.Task) (sum int, _ error) {
		for key := range keptKeys {
			v, err := m.Get(t, key)
			if err != nil {
				return 0, err
			}
			sum += v
		}
		return sum, nil
	}
}

func readMap() func(*forkjoin.Task) (int, error) {
	var m sync.Map
	for key := range keptKeys {
		m.Store(key, key)
	}
	return func(*forkjoin.Task) (sum int, _ error) {
		for key := range keptKeys {
			v, _ := m.Load(key)
			sum += v.(int)
		}
		return sum, nil
	}
}

package span

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATallyIsUnchangedByItsCopies(t *testing.T) {
	const ids = 100
	rng := rand.New(rand.NewPCG(1, 2))
	tallies, models := []*tally{nil}, [][ids]time.Duration{{}}
	for range 2000 {
		from := max(len(tallies)-1-rng.IntN(4), 0)
		id, d := rng.IntN(ids), time.Duration(rng.IntN(1000))
		model := models[from]
		model[id] += d
		tallies, models = append(tallies, tallies[from].plus(id, d)), append(models, model)
	}
	for i, want := range models {
		var got [ids]time.Duration
		for id := range got {
			got[id] = tallies[i].get(id)
		}
		require.Equal(t, want, got)
	}
}

func TestTheBiasComesOffEveryStretch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := Start(0)
		r.bias = 30
		for _, d := range []time.Duration{100, 10, 200} {
			s.Resume()
			time.Sleep(d)
			s.Pause()
			time.Sleep(time.Hour)
		}
		s.Resume()
		s.End()
		assert.Equal(t, []Total{{Parent: -1, Work: 70 + 170, Span: 70 + 170, Tasks: 1}}, r.Totals())
	})
}

func TestAChainKeepsItsTimeByPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var (
		c     chain
		paths [5]path
		want  [len(paths)]time.Duration
	)
	for range 2000 {
		id, d := rng.IntN(len(paths)), time.Duration(rng.IntN(3))
		paths[id].id = id
		c = c.on(&paths[id])
		c.time += d
		want[id] += d
		for id, d := range want {
			require.Equal(t, d, c.total().get(id))
		}
	}
}

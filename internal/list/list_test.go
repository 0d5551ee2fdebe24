package list_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/magpie/magpie/internal/list"
	"github.com/stretchr/testify/require"
)

func TestListMatchesASlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var (
		s     list.List[int]
		links [6]list.Link[int]
		want  []int
	)
	for range 5000 {
		i := r.IntN(len(links))
		l, at := &links[i], slices.Index(want, i)
		l.Value = i
		require.Equal(t, at >= 0, l.Linked())
		switch op := r.IntN(4); {
		case op == 0 && at < 0:
			s.PushFront(l)
			want = slices.Insert(want, 0, i)
		case op == 1 && at < 0:
			s.PushBack(l)
			want = append(want, i)
		case op == 2:
			require.Equal(t, at >= 0, s.Remove(l))
			want = slices.DeleteFunc(want, func(v int) bool { return v == i })
		case op == 3 && i%2 == 0:
			v, ok := s.Pop()
			require.Equal(t, len(want) > 0, ok)
			if ok {
				require.Equal(t, want[0], v)
				want = want[1:]
			}
		}
		got := slices.Collect(s.All())
		require.True(t, slices.Equal(want, got), "got %v, want %v", got, want)
	}
}

package symbol

import (
	"maps"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// literals collects functions. Its methods are not inlined, so the functions escape.
type literals []any

//go:noinline
func (l *literals) add(fn any) { *l = append(*l, fn) }

//go:noinline
func (l *literals) call(fn func()) { fn() }

//go:noinline
func inLoops(l *literals) {
	for x := range slices.Values([]int{1}) {
		l.add(func() int { return x })
		l.call(func() {
			for y := range slices.Values([]int{2}) {
				l.add(func() int { return x + y })
			}
		})
	}
	l.call(func() {
		for x := range slices.Values([]int{1}) {
			l.add(func() int { return -x })
			for y := range maps.Keys(map[int]bool{2: true}) {
				l.add(func() int { return x * y })
			}
		}
	})
}

func TestALiteralInARangeOverFuncIsNamedLikeAnyOther(t *testing.T) {
	var l literals
	inLoops(&l)
	names := make(map[string]bool)
	for i, want := range []struct{ number, text string }{
		{`\d+`, "return x }"}, {`\d+\.\d+`, "return x + y"}, {`\d+\.\d+`, "return -x"}, {`\d+\.\d+`, "return x * y"},
	} {
		site := of(l[i])
		assert.Regexp(t, `^symbol\.inLoops\.func`+want.number+`$`, path.Base(site.Name))
		assert.Contains(t, source(t, site), want.text)
		assert.True(t, site.Anonymous())
		names[site.Name] = true
	}
	assert.Len(t, names, len(l), "two literals share a name")
}

func TestOnlyLoopsAreTakenOutOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"main.(*T).m.(*T).m.Values[...].func2.(*T).m-range1.func3": "main.(*T).m.func3",
		"main.main.func4.G[...].All.main.func4-range5.14":          "main.main.func4.14",
		"main.main.main.Values[...].func6.main-range1.mk.func9":    "main.main.mk.func9",
		"main.(*G[...]).m-range1.func3":                            "main.(*G[...]).m.func3",
		"main.load-range1-range2":                                  "main.load",
		"example.com/ip-range1.Scan-range1":                        "example.com/ip-range1.Scan",
		"example.com/ip-range1.d/scan.All.func1":                   "example.com/ip-range1.d/scan.All.func1",
		"main.walk.walk.func1":                                     "main.walk.walk.func1",
	} {
		assert.Equal(t, want, outsideLoops(name))
	}
}

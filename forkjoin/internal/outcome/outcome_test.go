package outcome

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
)

type uncomparable []string

func (uncomparable) Error() string { return "uncomparable" }

func TestTheChoiceAmongErrors(t *testing.T) {
	var (
		full, lost = errors.New("disk full"), errors.New("link lost")
		p, q       = Recovered("p"), Recovered(context.Canceled)
		canceled   = context.Canceled
		wrap       = func(err error) error { return fmt.Errorf("wrapped: %w", err) }
		because    = func(cause error) error { return Ended(canceled, cause) }
		nested     = Of(canceled, full)
		nilPointer = (*fs.PathError)(nil)
	)
	for name, c := range map[string]struct{ errs, want []error }{
		"a real error stays as it is":   {[]error{nil, full, canceled, because(full), lost}, []error{full}},
		"a cancellation hides no error": {[]error{canceled, context.DeadlineExceeded, wrap(canceled), full, lost}, []error{canceled, full}},
		"a panic hides no error":        {[]error{p, canceled, because(p), wrap(p), full, lost}, []error{p, full}},
		"nothing hides a panic":         {[]error{full, p, p, q}, []error{full, p, q}},
		"a cause is no news":            {[]error{because(lost), wrap(lost), because(p), full}, []error{because(lost), full}},
		"a nested call's error is news": {[]error{canceled, nested, lost}, []error{canceled, nested}},
		"odd errors":                    {[]error{canceled, nilPointer, uncomparable{}}, []error{canceled, nilPointer}},
		"an uncomparable error":         {[]error{because(uncomparable{}), uncomparable{}}, []error{because(uncomparable{}), uncomparable{}}},
	} {
		want := errors.Join(c.want...)
		if len(c.want) == 1 {
			want = c.want[0]
		}
		assert.Equal(t, want, Of(c.errs...), name)
	}
	assert.NoError(t, Of(nil, nil))
}

func TestLabelsAreCutInEachFormThatGoPrints(t *testing.T) {
	for _, header := range []string{
		`goroutine 7 [running]:`,
		`goroutine 7 [running, locked to thread labels:{"customer": "c-17"}]:`,
		`goroutine 7 [running] {customer: "c-17 [x]"}:`,
	} {
		assert.Equal(t, "goroutine 7 [running]:\nmain.f()\n", string(withoutLabels([]byte(header+"\nmain.f()\n"))))
	}
}

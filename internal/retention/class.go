// Package retention decides which records may be removed from a ledger, and
// removes them: by age (prune) or on request (erase), unless a hold covers them.
//
// Each removal is planned first, then declared in a signed and anchored record,
// and only then carried out. A run that is killed leaves a ledger that verifies,
// and the next run finishes its work.
package retention

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Forever is the duration of a class that is never pruned.
const Forever = "forever"

// Duration is how long records are kept. The zero value is forever.
type Duration struct {
	years, days int
	exact       time.Duration
}

// ParseDuration reads calendar years (10y), days (90d), a Go duration (36h) or Forever.
func ParseDuration(text string) (Duration, error) {
	whole := func(unit string) int {
		digits, ok := strings.CutSuffix(text, unit)
		if n, err := strconv.ParseUint(digits, 10, 16); ok && err == nil {
			return int(n)
		}
		return 0
	}
	d := Duration{years: whole("y"), days: whole("d")}
	// 6m would be six minutes, where six months are meant.
	if exact, err := time.ParseDuration(text); err == nil && exact > 0 && !strings.HasSuffix(text, "m") {
		d.exact = exact
	}
	if d == (Duration{}) && text != Forever {
		return d, fmt.Errorf("duration %q is not like 10y, 90d, 36h or %s", text, Forever)
	}
	return d, nil
}

// End returns when a record of time t may go. It reports false for never.
func (d Duration) End(t time.Time) (time.Time, bool) {
	return t.UTC().AddDate(d.years, 0, d.days).Add(d.exact), d != Duration{}
}

func (d Duration) over(t, now time.Time) bool {
	end, ends := d.End(t)
	return ends && end.Before(now)
}

// CheckClass reports what is wrong with a class.
func CheckClass(class record.RetentionClass) error {
	if err := ledger.CheckClass(class.Name); err != nil {
		return err
	}
	_, err := ParseDuration(class.Duration)
	if err == nil && strings.TrimSpace(class.Purpose) == "" {
		err = errors.New("purpose is required: say why the records are kept")
	}
	if err != nil {
		return fmt.Errorf("retention class %q: %w", class.Name, err)
	}
	return nil
}

func sameClass(a, b record.RetentionClass) bool {
	return a.Name == b.Name && a.Duration == b.Duration && a.Purpose == b.Purpose && a.IsMandatory() == b.IsMandatory()
}

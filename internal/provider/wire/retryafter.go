package wire

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"paircheck/internal/base/opt"
)

// RetryAfter is when a provider says to ask again. The zero value says nothing.
type RetryAfter struct {
	At    time.Time
	After opt.Value[time.Duration]
	// NextDay is for Google's daily quotas, whose stated delay is that of a limit per minute.
	NextDay bool
}

// maxWait keeps an absurd time within what can be added up and stored.
const maxWait = 366 * 24 * time.Hour

// quotaZone is where Google's day ends. Without summer time, the reset is up to an hour sooner than we say.
var quotaZone = time.FixedZone("Pacific", -8*60*60)

// Wait returns how long to wait from now. A time that has passed says nothing, since clocks differ.
func (r RetryAfter) Wait(now time.Time) (time.Duration, bool) {
	switch {
	case r.At.After(now):
		return min(r.At.Sub(now), maxWait), true
	case r.NextDay:
		year, month, day := now.In(quotaZone).Date()
		return time.Date(year, month, day+1, 0, 0, 0, 0, quotaZone).Sub(now), true
	default:
		return r.After.Get()
	}
}

// or fills in what r does not say.
func (r RetryAfter) or(other RetryAfter) RetryAfter {
	return RetryAfter{cmp.Or(r.At, other.At), cmp.Or(r.After, other.After), r.NextDay || other.NextDay}
}

func retryAfter(header Header) RetryAfter {
	if after := delay(header.get("Retry-After-Ms"), time.Millisecond); after.Known() {
		return RetryAfter{After: after}
	}
	value := header.get("Retry-After")
	for _, layout := range []string{time.RFC1123, time.RFC850, time.ANSIC} {
		if at, err := time.Parse(layout, value); err == nil {
			return RetryAfter{At: at}
		}
	}
	return RetryAfter{After: delay(value, time.Second)}
}

func delay(number string, unit time.Duration) opt.Value[time.Duration] {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 {
		return opt.Of(time.Duration(min(n*float64(unit), float64(maxWait))))
	}
	return opt.Value[time.Duration]{}
}

func unixTime(seconds string) time.Time {
	n, err := strconv.ParseUint(seconds, 10, 36)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(n), 0)
}

// googleDetail is an ErrorInfo, a QuotaFailure or a RetryInfo.
type googleDetail struct {
	Reason   scalar `json:"reason"`
	Metadata loose[struct {
		Quota scalar `json:"quota_limit"`
		Reset scalar `json:"quotaResetTimeStamp"`
	}] `json:"metadata"`
	Violations loose[[]struct {
		Quota scalar `json:"quotaId"`
	}] `json:"violations"`
	Delay scalar `json:"retryDelay"`
}

func (d googleDetail) retry() RetryAfter {
	at, _ := time.Parse(time.RFC3339, string(d.Metadata.value.Reset))
	daily := strings.Contains(string(d.Metadata.value.Quota), "PerDay")
	for _, violation := range d.Violations.value {
		daily = daily || strings.Contains(string(violation.Quota), "PerDay")
	}
	return RetryAfter{At: at, After: delay(strings.TrimSuffix(string(d.Delay), "s"), time.Second), NextDay: daily}
}

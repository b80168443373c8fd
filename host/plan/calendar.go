package plan

import "time"

// A unit is a step of the calendar, in UTC.
type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
)

type calendar [second + 1]int

func calendarOf(t time.Time) calendar {
	t = t.UTC()
	return calendar{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
}

func (c calendar) time() time.Time {
	return time.Date(c[year], time.Month(c[month]), c[day], c[hour], c[minute], c[second], 0, time.UTC)
}

// floor is the start of the unit that holds t.
func (u unit) floor(t time.Time) time.Time {
	floored, whole := calendar{month: 1, day: 1}, calendarOf(t)
	copy(floored[:], whole[:u+1])
	return floored.time()
}

// after is the start of the unit that follows the one starting at t.
func (u unit) after(t time.Time) time.Time {
	c := calendarOf(t)
	c[u]++
	return c.time()
}

package board

import (
	"testing"
	"time"
)

func TestASeriesStaysBoundedAndAddsUp(t *testing.T) {
	s, now := series{}, time.Date(2026, 1, 1, 0, 0, 30, 0, time.UTC)
	for range 40 * 24 * 60 {
		now = now.Add(time.Minute)
		s.add(now, Work{Objects: 1})
	}
	// It is the first minute of a step of each span.
	for span, want := range map[Span]int64{Hour: 60, Day: 95*15 + 1, Month: 119*360 + 1} {
		if stored := int64(len(s[span])); stored > scales[span].steps {
			t.Errorf("the %s holds %d points", span, stored)
		}
		if got := s.activity(now, span).Total.Objects; got != want {
			t.Errorf("the %s has %d objects, want %d", span, got, want)
		}
	}
	if got := s.activity(now.Add(2*time.Hour), Hour).Total; got != (Work{}) {
		t.Errorf("an idle hour has %+v", got)
	}
}

func TestWorkFromAClockThatIsAheadCounts(t *testing.T) {
	s, now := series{}, time.Now()
	s.add(now.Add(5*time.Minute), Work{Written: 2})
	s.add(now, Work{Written: 3})
	if points := s.activity(now, Hour).Points; points[len(points)-1].Written != 5 {
		t.Errorf("the last step has %+v", points[len(points)-1])
	}
}

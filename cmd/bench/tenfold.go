package main

const (
	// tenfoldShare is the events a second that are left when ten times the work takes eleven times as long.
	tenfoldShare = 10.0 / 11
	// flatMemory allows for the higher peak that a longer run has more chances to reach.
	flatMemory = 0.2
)

// withTenfold follows each case of "bucketline run" with the same on ten times the corpus.
func withTenfold(cases []benchCase) []benchCase {
	var all []benchCase
	for _, c := range cases {
		if all = append(all, c); c.scenario != nil {
			continue
		}
		c.target = target{baseline: c.name, share: tenfoldShare, heavier: flatMemory}
		c.data = c.data.scaled(10)
		c.name, c.data.name, c.peer = c.name+"-x10", c.data.name+"-x10", nil
		all = append(all, c)
	}
	return all
}

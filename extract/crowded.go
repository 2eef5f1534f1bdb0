package extract

// crowdedSecond handles a second with more tweets than a trusted chain holds. No
// bound is finer than a second, so it is read again until passes stop finding
// tweets that the earlier ones skipped.
type crowdedSecond struct {
	second      int64
	ids         map[int64]bool
	foundNew    bool
	quietPasses int
}

const quietPassesNeeded = 2

func (c *crowdedSecond) see(second int64, items []Item) {
	if c.second != second {
		*c = crowdedSecond{second: second, ids: make(map[int64]bool)}
	}
	for _, item := range items {
		if item.Second == second && !c.ids[item.ID] {
			c.ids[item.ID], c.foundNew = true, true
		}
	}
}

// afterPass returns the frontier after a pass over the second below top.
func (c *crowdedSecond) afterPass(top int64) int64 {
	c.quietPasses++
	if c.foundNew {
		c.foundNew, c.quietPasses = false, 0
	}
	if c.quietPasses < quietPassesNeeded {
		return top
	}
	return top - 1
}

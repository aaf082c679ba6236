package shop

const Limit = 3

// Cart holds lines.
type Cart struct {
	lines []int
}

// Total sums the lines.
func (c *Cart) Total() int {
	return len(c.lines)
}

func Load() {}

package parallel

// fanOut is the most workers that one thread calls in. Each of them calls in others, so that 64 start in two steps.
const fanOut = 8

// crew is the seats of a job that one thread has to fill, and the offers that it has made.
type crew struct {
	job *job
	// The seats from next to end have not been offered.
	next, end int
	// place is the worker to ask next.
	place  int
	offers [fanOut]offer
	made   int
}

type offer struct {
	worker, seat int32
}

// recruit offers the open seats to free workers, as far as there are any. With the pool to itself, a caller gets the
// same worker in the same seat each time.
func (c *crew) recruit() {
	usable := workers()[:usableWorkers()]
	for refusals := 0; c.next < c.end && refusals < len(usable); {
		if c.place >= len(usable) {
			c.place = 0
		}
		s, count := &c.job.seats[c.next], (c.end-c.next-1)/(fanOut-c.made)+1
		s.crewEnd = c.next + count
		if !usable[c.place].offer(s) {
			c.place++
			refusals++
			continue
		}
		c.offers[c.made] = offer{int32(c.place), int32(c.next)}
		c.made++
		c.next += count
		c.place += count
		refusals = 0
	}
}

// dismiss withdraws the offers that are still open, and returns the number of seats that nobody has taken.
func (c *crew) dismiss() int {
	empty := c.end - c.next
	for _, o := range c.offers[:c.made] {
		if s := &c.job.seats[o.seat]; workers()[o.worker].withdraw(s) {
			empty += s.crewEnd - s.number
		}
	}
	return empty
}

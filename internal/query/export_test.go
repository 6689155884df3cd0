package query

// SetFew moves the limit between the two ways of answering.
func (d *Desk) SetFew(n int) { d.few = n }

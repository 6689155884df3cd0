package query

// SetFew moves the limit between the two ways of answering.
func (r *Reader) SetFew(n int) { r.few = n }

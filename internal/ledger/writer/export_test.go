package writer

// ForgetRecent does what many events in other chains would.
func (w *Writer) ForgetRecent() { w.recent = recentIDs{} }

const LatestSegments = latestSegments

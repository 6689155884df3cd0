package verify

// Hurry leaves each round time for one step of the patrol.
func (w *Watcher) Hurry() { w.patrolTime = 0 }

var VerifyByTables = verifyByTables

package state

import "fmt"

// CheckIdentity refuses state that has another format version, or was written
// under another fingerprint key, and says what to do about it.
func CheckIdentity(version, knownVersion int, keyID, ownKeyID string) error {
	if version != knownVersion {
		return fmt.Errorf("has format version %d, and this build reads version %d; run the release that wrote it, or a newer one", version, knownVersion)
	}
	if keyID != ownKeyID {
		return fmt.Errorf("was written with fingerprint key %q, but fingerprint_key_file holds key %q, under which approvals would not match their calls; "+
			"put the first key back, or start with empty state and lose the actions that wait in this one", keyID, ownKeyID)
	}
	return nil
}

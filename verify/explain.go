package verify

import "strings"

// What to do about a failure.
const (
	adviceRecords = "Do not rely on the records that are named. Keep these files as they are, find out who could write to them, " +
		"and compare them with a backup or have the bundle sent again."
	adviceRegistry = "Get the current key registry from its keeper and verify again. If it fails again, do not rely on what this key signed."
	adviceRevoked  = "Ask the registry's keeper whether this dates from before the key was stolen. Until it is endorsed, do not rely on it."
	adviceGone     = "Check that the ledger is copied whole and that the anchors are its own. If so, keep these files as they are, " +
		"and look for the missing records in a backup."
	adviceRelease = "Verify with a newer release of spanseal."
	adviceStray   = "Do not rely on that file. Find out where it came from, move it away and verify again."
	adviceBundle  = "Do not rely on this bundle. Ask its sender to export it again, and pass it on without unpacking it."
	adviceStamp   = "Check that the timestamp roots are those of the authority that was used. If so, do not rely on this time."
	adviceBucket  = "Find out from the bucket's access log who did this. The earlier version of the object is still in the bucket."
)

type explanation struct{ meaning, advice string }

var explanations = map[Code]explanation{
	CodeMalformedRecord:    {"A record is damaged and cannot be read.", adviceRecords},
	CodeUnsupportedVersion: {"A record is in a format that this release does not know.", adviceRelease},
	CodeSchemaInvalid:      {"A record has a form that Spanseal never writes, so it was changed or made elsewhere.", adviceRecords},
	CodeRecordHashMismatch: {"A record was changed after it was signed.", adviceRecords},
	CodeSignatureInvalid:   {"A record's signature does not fit, so it was changed or made by someone without the key.", adviceRecords},
	CodeKeyUnknown:         {"The key that signed is not among the trusted keys.", adviceRegistry},
	CodeKeyNotValid:        {"The key that signed was not in use at that time.", adviceRegistry},
	CodeKeyRevoked:         {"The key that signed has been revoked, so a thief may have used it.", adviceRevoked},
	CodeChainBroken:        {"A record before this one was removed, added, moved or rewritten.", adviceRecords},
	CodeUnexpectedFile:     {"A file was added that nobody signed.", adviceStray},
	CodeAnchorMismatch:     {"The records are not those that were signed for earlier: some were cut off, removed or rewritten.", adviceGone},
	CodeCheckpointInvalid:  {"A signed statement of which records exist is damaged or forged.", adviceRecords},
	CodeTimestampInvalid:   {"A timestamp does not prove when these records existed.", adviceStamp},
	CodeParentMissing:      {"An earlier record of this action is gone.", adviceGone},
	CodeUndeclaredGap:      {"A record was removed without a signed prune or erasure.", adviceGone},
	CodeTombstoneMismatch:  {"Other records were removed than the signed prune or erasure names.", adviceGone},
	CodeObjectDeleted:      {"Someone has tried to delete a file in the bucket.", adviceBucket},
	CodeObjectReplaced:     {"Someone has written over a file in the bucket.", adviceBucket},

	CodeMalformedBundle:          {"The bundle is damaged and cannot be opened.", adviceBundle},
	CodeUnsupportedBundleVersion: {"The bundle is in a format that this release does not know.", adviceRelease},
	CodeManifestMissing:          {"The bundle's list of contents is gone.", adviceBundle},
	CodeManifestInvalid:          {"The bundle's list of contents cannot be read.", adviceBundle},
	CodeManifestUnsigned:         {"The bundle's list of contents is not signed.", adviceBundle},
	CodeManifestSignatureInvalid: {"The bundle's list of contents was changed after it was signed.", adviceBundle},
	CodeProofInvalid:             {"The bundle does not prove that this record is in the ledger.", adviceBundle},

	faultMismatch: {"A file of the bundle was changed after the bundle was sealed.", adviceBundle},
	faultMissing:  {"A file of the bundle is gone.", adviceBundle},
	faultUnlisted: {"A file was added after the bundle was sealed.", adviceBundle},
}

func (c Code) explain() explanation {
	if e, ok := explanations[c]; ok {
		return e
	}
	return explanations[c[max(0, strings.LastIndexByte(string(c), '_')):]]
}

// Meaning says in plain words what happened.
func (c Code) Meaning() string { return c.explain().meaning }

// Advice says what to do. Codes with one cause have the same advice.
func (c Code) Advice() string { return c.explain().advice }

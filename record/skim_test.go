package record_test

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

var depths = []record.Depth{record.DepthList, record.DepthIDs, record.DepthWhole}

// hashed gives a record its true hash, and returns its text.
func hashed(r *record.Record) []byte {
	unsigned := *r
	unsigned.Integrity.RecordHash, unsigned.Integrity.Signature.Value = "", ""
	r.Integrity.RecordHash = record.Hash(sha256.Sum256(unsigned.AppendJSON(nil))).String()
	return r.AppendJSON(nil)
}

func skim(s *record.Skimmer, texts ...[]byte) (records []*record.Record) {
	room := make([]record.Skimmed, len(texts))
	for i, text := range texts {
		s.Read(&room[i], text)
	}
	s.Hash(room)
	records = make([]*record.Record, len(texts))
	for i := range room {
		if room[i].Intact() {
			records[i] = &room[i].Record
		}
	}
	return records
}

func TestSkimmerAgreesWithTheLibraries(t *testing.T) {
	var skimmers []*record.Skimmer
	for _, depth := range depths {
		skimmers = append(skimmers, record.NewSkimmer(depth))
	}
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		texts := make([][]byte, rapid.IntRange(1, 5).Draw(t, "records"))
		for i := range texts {
			r := nearlyValid(t)
			if rapid.Bool().Draw(t, "attested") {
				recordtest.Attest(&r.AuditEvent)
			}
			for j := range r.AuditEvent.Lineage.Steps {
				r.AuditEvent.Lineage.Steps[j].Sender = rapid.SampledFrom([]string{"gateway", "gateway", `},"missing":`, ""}).Draw(t, "sender")
			}
			texts[i] = hashed(r)
		}
		for depth, skimmer := range skimmers {
			for i, got := range skim(skimmer, texts...) {
				want, _, err := record.ParseWithLibraries(texts[i])
				if verdicts[err == nil]++; err != nil {
					require.True(t, got == nil || depths[depth] != record.DepthWhole)
					continue
				}
				require.NotNil(t, got)
				e := &want.AuditEvent
				require.Equal(t, e.Attestation(), got.AuditEvent.Attestation())
				require.Equal(t, e.ApprovalAttestation(&e.Approval), got.AuditEvent.ApprovalAttestation(&e.Approval))
				if depths[depth] < record.DepthWhole {
					e.Components, e.Privacy = record.Components{}, record.Privacy{}
				}
				if depths[depth] == record.DepthList && got.AuditEvent.Lineage.IsZero() {
					e.Lineage = record.Lineage{}
				}
				require.Equal(t, want, got)
			}
		}
	})
	require.Greater(t, verdicts[true], 100)
	require.Greater(t, verdicts[false], 100)
}

func TestSkimmerNoticesEveryChangedByte(t *testing.T) {
	r := wrap(recordtest.Denied(1))
	r.AuditEvent.Policy.Attestation = record.AttestationSelfReported
	text := hashed(r)
	signature := bytes.LastIndex(text, []byte(r.Integrity.Signature.Value))
	for _, depth := range depths {
		skimmer := record.NewSkimmer(depth)
		for at := range text {
			if signature <= at && at < signature+len(r.Integrity.Signature.Value) {
				continue // No hash covers it.
			}
			changed := slices.Clone(text)
			changed[at] ^= 1
			got := skim(skimmer, changed, text, text[:at], slices.Delete(slices.Clone(text), at, at+1))
			require.Equal(t, []bool{true, false, true, true}, []bool{got[0] == nil, got[1] == nil, got[2] == nil, got[3] == nil}, "byte %d", at)
		}
	}
}

func TestSkimmerRefusesWhatNoReaderCouldUse(t *testing.T) {
	for name, change := range map[string]func(*record.Record){
		"version":    func(r *record.Record) { r.SchemaVersion = "spanseal/2.0.0" },
		"event id":   func(r *record.Record) { r.AuditEvent.EventID = "e" },
		"parent":     func(r *record.Record) { r.AuditEvent.Correlation.ParentEventID = "e" },
		"superseded": func(r *record.Record) { r.AuditEvent.Correlation.Supersedes = []string{"e"} },
		"unsigned":   func(r *record.Record) { r.Integrity.Signature.Value = "" },
		"signature":  func(r *record.Record) { r.Integrity.Signature.Value = "none" },
	} {
		r := wrap(recordtest.Allowed(1))
		change(r)
		assert.Nil(t, skim(record.NewSkimmer(record.DepthList), hashed(r))[0], name)
	}
}

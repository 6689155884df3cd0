package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/spanseal/spanseal/internal/cli/reconcile"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func run(list, system string, events ...record.Event) (found []string, summary reconcile.Summary, err error) {
	summary, err = reconcile.Run(reconcile.Settings{
		List: reconcile.List{File: strings.NewReader(list)}, System: system,
		Actions: func(yield func(ledger.Entry, error) bool) {
			for _, e := range events {
				if !yield(ledger.Entry{Record: &record.Record{AuditEvent: e}}, nil) {
					return
				}
			}
		},
		Report: func(d reconcile.Difference) error {
			found = append(found, strings.Join(strings.Fields(fmt.Sprint(d.Kind, " ", d.Receipt, " ", d.Call)), " "))
			return nil
		},
	})
	return found, summary, err
}

// paid returns an action whose call c<n> has the receipt p<n>.
func paid(n int) record.Event {
	e := recordtest.Allowed(n)
	call := &e.ToolCalls[0]
	call.CallID, call.DownstreamEffects[0] = fmt.Sprint("c", n), record.Effect{System: "erp", ReceiptRef: fmt.Sprint("p", n), AfterDigest: querytest.Digest("paid")}
	return e
}

func TestComparing(t *testing.T) {
	bare := func(n int, status record.CallStatus) record.Event {
		e := paid(n)
		e.ToolCalls[0].Status, e.ToolCalls[0].DownstreamEffects = status, nil
		return e
	}
	refused, read := bare(1, record.CallStatusNotStarted), bare(1, record.CallStatusSucceeded)
	refused.ToolCalls, refused.RefusedCalls = nil, refused.ToolCalls
	read.RequestedAction.OperationClass = record.OperationClassRead

	for name, tc := range map[string]struct {
		rows, system string
		event        record.Event
		want         []string
	}{
		"by receipt":             {"p1,,", "", paid(1), nil},
		"by call":                {",c1," + querytest.Digest("paid"), "", paid(1), nil},
		"neither has the other":  {"p2,,", "", paid(1), []string{"record_without_change p1 c1", "change_without_record p2"}},
		"paid twice by one call": {"p1,c1,\np9,c1,", "", paid(1), []string{"change_without_record p9 c1"}},
		"other digest":           {"p1,," + querytest.Digest("open"), "", paid(1), []string{"digest_differs p1 c1"}},
		"timed out":              {"p1,c1,", "", bare(1, record.CallStatusUnknown), []string{"result_unknown c1"}},
		"failed, yet changed":    {"p1,c1,", "", bare(1, record.CallStatusFailed), []string{"status_differs c1"}},
		"refused, yet changed":   {",c1,", "", refused, []string{"status_differs c1"}},
		"failed, and no change":  {"", "", bare(1, record.CallStatusFailed), nil},
		"succeeded, no change":   {"", "", bare(1, record.CallStatusSucceeded), []string{"record_without_change c1"}},
		"a read changes nothing": {"", "", read, nil},
		"another system's":       {"p1,c1,", "bank", paid(1), []string{"change_without_record p1 c1"}},
		"row with no id":         {"p1,,\n,," + querytest.Digest("paid"), "", paid(1), []string{"change_without_record"}},
	} {
		t.Run(name, func(t *testing.T) {
			found, summary, err := run("receipt_ref,call_id,after_digest\n"+tc.rows, tc.system, tc.event)
			require.NoError(t, err)
			assert.Equal(t, tc.want, found)
			assert.EqualValues(t, len(tc.want), summary.Differences)
		})
	}

	_, summary, err := run("receipt\np2", "", bare(1, record.CallStatusSucceeded), paid(2))
	require.NoError(t, err)
	assert.Equal(t, reconcile.Summary{Changes: 1, Matched: 1, Uncompared: 1}, summary)
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	digest := querytest.Digest("paid")
	clean := "note,receipt_ref,after_digest\na,p1," + digest + "\nb,p2,\nc,0077,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	objects := `{"Receipt Ref":"p1","afterDigest":"` + digest + `"}` + "\r\n\n" + `{"receipt_ref":"p2","call_id":null,"x":{"receipt":1}}` + "\n" + `{"receipt_ref":"0077"}`
	for name, list := range map[string]string{
		"clean":           clean,
		"Excel UTF-8":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":         strings.ReplaceAll(clean, "\n", "\r"),
		"Unicode text":    utf16,
		"semicolons":      "sep=;\n" + strings.ReplaceAll(strings.ReplaceAll(clean, ",", ";"), "\nb", "\n1,50"),
		"Windows-1252":    strings.Replace(clean, "\nb", "\nM\xfcller", 1),
		"title and gaps":  "Payments, January\nReceipt\n,,\n\n" + strings.Replace(clean, "\nb", "\n,,\nb", 1) + ",,\n",
		"typed header":    strings.Replace(clean, "receipt_ref,after_digest", " Receipt Ref ,After-Digest,,", 1),
		"padded":          strings.Replace(clean, ",p1,", ", \"p1\u00a0\",", 1),
		"text marks":      strings.NewReplacer("0077", `"=""0077"""`, "p2,", "'p2,NULL").Replace(clean),
		"bare digest":     strings.Replace(clean, digest, strings.ToUpper(digest[len("sha256:"):]), 1),
		"note over lines": strings.Replace(clean, "\nb", "\n\"one, two,\nthree, four, five\"", 1),
		"inch mark":       strings.Replace(clean, "\nb", "\n24\" screen", 1),
		"joined files":    strings.Replace(clean, "\nb", "\nnote,receipt_ref,after_digest\nb", 1),
		"JSON Lines":      objects,
		"JSON array":      "[\n" + strings.NewReplacer("}\r\n", "},", "}\n", "},").Replace(objects) + "]",
	} {
		t.Run(name, func(t *testing.T) {
			found, summary, err := run(list, "", paid(1), paid(2))
			require.NoError(t, err)
			assert.Equal(t, []string{"change_without_record 0077"}, found)
			assert.Equal(t, reconcile.Summary{Changes: 3, Matched: 2, Differences: 1}, summary)
		})
	}

	found, _, err := run(`{"receipt":12345678901234567890}`, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"change_without_record 12345678901234567890"}, found)
}

func TestListsThatCannotBeRead(t *testing.T) {
	for list, want := range map[string]string{
		" \n":                                 "it is empty",
		"PK\x03\x04":                          "save the sheet as CSV",
		"id,amount\n1,2":                      "no column of receipts",
		`{"id":1}`:                            "no column of receipts",
		"receipt,Receipt ID\n1,2":             "mean the same",
		"receipt\n1.23457E+15":                "line 2: a spreadsheet has rounded",
		"receipt\np\xfc":                      "is not UTF-8",
		"receipt,after_digest\np1,abc":        "line 2: \"abc\" is not a SHA-256",
		"amount,receipt\n1,50,p1":             "line 2: it has 3 cells",
		"receipt,note\np1,\"open\np2,x\np3,y": "line 2: a cell runs on",
		"{\"receipt\":\"p1\"}\n{\"receipt\"":  "entry 2",
		`{"receipt":["p1"]}`:                  "neither UTF-8 text nor a number",
	} {
		_, _, err := run(list, "")
		assert.ErrorContains(t, err, want)
	}
}

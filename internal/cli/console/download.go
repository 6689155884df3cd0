package console

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// csv reads the records in the order of the ledger, which alone is fast, and then sorts their rows on disk.
func (c *Console) csv(v *visit) error {
	return c.export(v, record.ExportFormatCsv, "actions.csv", "text/csv; charset=utf-8", func(w io.Writer, f ledger.Filter) (int64, error) {
		unsorted, remove, err := scratch()
		if err != nil {
			return 0, err
		}
		defer remove()
		events, err := c.writeRows(v.r.Context(), unsorted, f)
		if err != nil {
			return 0, err
		}
		// An update that waited for a long sort would make every page wait behind it.
		c.updating.Lock()
		sorted, known := c.index.Sort(events, orderOf(v.r.URL.Query(), newestFirst))
		if c.updating.Unlock(); !known {
			return 0, errReading
		}
		return int64(len(sorted)), copyRows(w, unsorted, sorted)
	})
}

func (c *Console) writeRows(ctx context.Context, w io.Writer, f ledger.Filter) (events []ledger.Key, _ error) {
	// Checking every signature again would only repeat the verifier's work, unless that has found a failure.
	s := c.now()
	if s.verdict != nil && s.verdict.FailureCount == 0 {
		s.registry = nil
	}
	rows := bufio.NewWriterSize(w, 64<<10)
	_, _ = rows.Write(export.CSVHeader) // The next write returns its error.
	for entry, err := range c.index.Entries(ctx, f, s.registry) {
		if err == nil {
			_, err = rows.Write(export.AppendCSV(rows.AvailableBuffer(), &entry))
		}
		if err != nil {
			return nil, err
		}
		events = append(events, ledger.KeyOf(entry.Claims.EventID))
	}
	return events, rows.Flush()
}

// copyRows copies the header, and then the rows with the given numbers. Each is one line, as csvtext escapes line breaks.
func copyRows(w io.Writer, file *os.File, rows []int32) error {
	ends, lines := make([]int64, 0, 1+len(rows)), bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
	for end := int64(0); len(ends) < cap(ends); {
		part, err := lines.ReadSlice('\n')
		if end += int64(len(part)); err == nil {
			ends = append(ends, end)
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	_, err := out.ReadFrom(io.NewSectionReader(file, 0, ends[0]))
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = out.ReadFrom(io.NewSectionReader(file, ends[rows[i]], ends[rows[i]+1]-ends[rows[i]]))
	}
	return cmp.Or(err, out.Flush())
}

func (c *Console) bundle(v *visit) error {
	if c.settings.Writer == nil {
		return errNoSigner
	}
	return c.export(v, record.ExportFormatBundle, "bundle.zip", "application/zip", func(w io.Writer, f ledger.Filter) (int64, error) {
		reader, err := query.Open(v.r.Context(), c.settings.Ledger)
		if err != nil {
			return 0, err
		}
		manifest, err := export.Write(v.r.Context(), w, export.Settings{
			Reader: reader, Filter: f, Signer: c.settings.Writer.Signer, Registry: c.now().registry, Now: time.Now(),
		})
		switch {
		case errors.Is(err, export.ErrNoRecords):
			return 0, errNothing
		case errors.Is(err, bundle.ErrTooLarge):
			return 0, refusal("The bundle would be too large", errors.New("make several, each for a shorter period"))
		case err != nil:
			return 0, err
		}
		return manifest.Records, nil
	})
}

// export makes a whole file, signs the record of that, and only then hands it out.
func (c *Console) export(v *visit, format record.ExportFormat, name, contentType string, write func(io.Writer, ledger.Filter) (records int64, _ error)) error {
	f, err := v.filter(v.r.URL.Query(), v.user.reads)
	if err == nil {
		err = c.catchUp(v.r.Context())
	}
	if err != nil {
		return err
	}
	file, remove, err := scratch()
	if err != nil {
		return err
	}
	defer remove()

	select {
	case c.exports <- struct{}{}:
	case <-v.r.Context().Done():
		return v.r.Context().Err()
	}
	made, err := export.Measure(file, format, &f, func(w io.Writer) (int64, error) { return write(w, f) })
	if <-c.exports; err != nil {
		return err
	} else if made.Records == 0 {
		return errNothing
	}
	if c.settings.Writer != nil {
		if err := c.sign(v, func(ctx context.Context, keeper *retention.Keeper) (string, error) {
			return keeper.Note(ctx, record.EventTypeLedgerExport, record.Act{Reason: "downloaded from the console", Export: made})
		}); err != nil {
			return err
		}
	}
	v.attach(name, contentType)
	http.ServeContent(v.w, v.r, name, time.Time{}, file)
	return nil
}

func scratch() (_ *os.File, remove func(), _ error) {
	file, err := os.CreateTemp("", ".spanseal-*.tmp")
	return file, func() { file.Close(); os.Remove(file.Name()) }, err
}

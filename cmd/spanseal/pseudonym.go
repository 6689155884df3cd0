package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/redact"
)

// maxListLine is the longest line of a list. It is what an OTLP/HTTP request may hold.
const maxListLine = 20 << 20

func newPseudonym() *cobra.Command {
	var keyFile, list string
	var job pseudonymJob
	cmd := &cobra.Command{
		Use:   "pseudonym --key FILE [--fingerprint] {VALUE... | --list FILE}",
		Short: "Print what records hold in place of an address, a masked id or a value",
		Long: `Pseudonym prints what stands in the ledger for an e-mail address or a masked
id, such as one that looks like a card number. With --fingerprint it does so for
a value such as a tool's arguments. It needs the key that the collector used.

Arguments give one result a line. A list gives each result followed by what it
stands for. Addresses are picked out of any text, such as a CSV export. A line
with none is taken as one id. With --fingerprint each line that is not blank
is one value, spaces included.`,
		Example: `  spanseal pseudonym --key data/keys/fingerprint.key ann@example.org
  spanseal pseudonym --key data/keys/fingerprint.key --list staff.csv
  spanseal pseudonym --key data/keys/fingerprint.key --fingerprint '{"invoice":"inv_7"}'`,
		Args: func(_ *cobra.Command, args []string) error {
			if (len(args) == 0) == (list == "") {
				return errors.New("give either values or --list")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := redact.LoadKey(keyFile)
			if err != nil {
				return withHint(err, "--key takes the fingerprint.key that the collector uses")
			}
			job.stripper, job.out, job.notes = redact.New(key), newPrinter(cmd.OutOrStdout()), newPrinter(cmd.ErrOrStderr())
			job.lookup = query.NewLookup(key)
			switch list {
			case "":
				return job.values(args)
			case "-":
				return job.list("standard input", cmd.InOrStdin())
			}
			file, err := openFile(cmd.Context(), list)
			if err != nil {
				return err
			}
			defer file.Close()
			return job.list(list, file)
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the fingerprint key `FILE`")
	cmd.Flags().StringVar(&list, "list", "", "read from `FILE`, or from standard input if it is -")
	cmd.Flags().BoolVar(&job.fingerprint, "fingerprint", false, "print fingerprints of values, not pseudonyms of addresses")
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
	return cmd
}

type pseudonymJob struct {
	stripper    *redact.Stripper
	lookup      *query.Lookup
	fingerprint bool
	out, notes  *printer
}

// each shows the result for text, or for each address in it, and returns their number.
func (j *pseudonymJob) each(text string, show func(result, subject string)) int {
	if j.fingerprint {
		show(j.stripper.FingerprintText(text), text)
		return 1
	}
	addresses := j.stripper.Addresses(text)
	for _, address := range addresses {
		show(j.stripper.Pseudonym(address), address)
	}
	id := strings.TrimSpace(text)
	if stored, _ := j.lookup.Stored(id); len(addresses) == 0 && stored != id {
		show(stored, id)
		return 1
	}
	return len(addresses)
}

func (j *pseudonymJob) values(values []string) error {
	for i, value := range values {
		if j.each(value, func(result, _ string) { j.out.line("%s", result) }) == 0 {
			return withHint(fmt.Errorf("argument %d is not an e-mail address, and would not be masked", i+1),
				"as an id it stands in the ledger as it is; for a value's fingerprint add --fingerprint")
		}
	}
	return j.out.err
}

func (j *pseudonymJob) list(name string, from io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxListLine)
	number, results := 0, 0
	for j.out.err == nil && lines.Scan() {
		number++
		line := lines.Text()
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			return withHint(fmt.Errorf("%s: line %d is not UTF-8 text", name, number), "save the list as UTF-8")
		case j.fingerprint && strings.ContainsRune(line, '\r'):
			return withHint(fmt.Errorf("%s: line %d holds a carriage return", name, number), "save the list with LF or CRLF line ends")
		case j.fingerprint && strings.TrimSpace(line) != line:
			j.notes.line("%s: line %d starts or ends with white space, which counts as part of the value", name, number)
		}
		found := j.each(line, func(result, subject string) { j.out.line("%s  %s", result, subject) })
		if results += found; found == 0 && strings.Trim(line, " \t,;\"") != "" {
			j.notes.line("%s: line %d has no e-mail address and nothing that would be masked; skipped", name, number)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s: line %d is longer than %d MiB", name, number+1, maxListLine>>20)
	} else if err != nil {
		return err
	}
	if results == 0 {
		return withHint(fmt.Errorf("%s holds nothing to look up", name), "give e-mail addresses or masked ids, or one value a line with --fingerprint")
	}
	return j.out.err
}

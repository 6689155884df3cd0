package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// readJSON reads objects, one after another or in one array. A change's Line is
// its number among them, which in JSON Lines without blank ones is its line.
func (l *List) readJSON(text io.Reader, visit func(int, cells) error) error {
	h, lines := l.headings(), &lineReader{Reader: text}
	decoder := jsontext.NewDecoder(lines, jsontext.AllowInvalidUTF8(true))
	inArray := decoder.PeekKind() == '['
	if inArray {
		_, _ = decoder.ReadToken() // It was just seen.
	}
	var seen [columnCount]bool
	for n := 1; ; n++ {
		if inArray && decoder.PeekKind() == ']' {
			_, _ = decoder.ReadToken()
			inArray = false
		}
		var object map[string]jsontext.Value
		lines.sinceRow = 0
		err := json.UnmarshalDecode(decoder, &object)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("entry %d: %w", n, err)
		}
		c, err := h.pickMembers(object, &seen)
		if err != nil {
			return fmt.Errorf("entry %d: %w", n, err)
		}
		if err := visit(n, c); err != nil {
			return err
		}
	}
	if !l.suffices(seen[columnReceipt], seen[columnCall]) {
		return ErrNoIDs
	}
	return nil
}

func (h *headings) pickMembers(object map[string]jsontext.Value, seen *[columnCount]bool) (c cells, _ error) {
	var taken [columnCount]bool
	for name, value := range object {
		column := h.column(name)
		if column < 0 {
			continue
		} else if taken[column] {
			return c, fmt.Errorf("%.100q and another member mean the same; remove or rename one", name)
		}
		taken[column], seen[column] = true, true
		switch value.Kind() {
		case 'n':
		case '0':
			c[column] = string(bytes.TrimSpace(value)) // Its digits are kept, however many.
		default:
			if err := json.Unmarshal(value, &c[column]); err != nil {
				return c, fmt.Errorf("%.100q is neither UTF-8 text nor a number", name)
			}
		}
	}
	return c, nil
}

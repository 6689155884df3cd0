//go:build integration

package main

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/browser"
)

func read(t *testing.T, name string) []byte {
	content, err := os.ReadFile("../../testdata/bundle/" + name)
	require.NoError(t, err)
	return content
}

// changed returns the bundle with another amount in its records.
func changed(t *testing.T, bundle []byte) []byte {
	archive, err := zip.NewReader(bytes.NewReader(bundle), int64(len(bundle)))
	require.NoError(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, file := range archive.File {
		r, err := file.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		if strings.HasPrefix(file.Name, "records/") {
			content = bytes.ReplaceAll(content, []byte(`"currency":"EUR"`), []byte(`"currency":"USD"`))
		}
		to, err := w.Create(file.Name)
		require.NoError(t, err)
		_, err = to.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

// drop drops two files on the page.
const drop = `(async (...files) => {
  const dataTransfer = new DataTransfer();
  files.forEach((file, i) => dataTransfer.items.add(new File([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))], "file" + i)));
  const event = new Event("drop");
  event.dataTransfer = dataTransfer;
  dispatchEvent(event);
})(%q, %q), true`

const answer = `document.getElementById("verdict") ? document.body.innerText : document.getElementById("problem")?.innerText ?? ""`

func TestVerifierInABrowser(t *testing.T) {
	page, err := newPage("test")
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "verify.html")
	require.NoError(t, os.WriteFile(file, page, 0o600))

	bundle, registry := read(t, "bundle.zip"), read(t, "registry.json")
	cases := map[string]struct {
		bundle, registry []byte
		want             string
	}{
		"intact":           {bundle, registry, "The bundle is intact"},
		"changed":          {changed(t, bundle), registry, "The bundle failed verification"},
		"another registry": {bundle, read(t, "2/registry.json"), "The bundle failed verification"},
		"cut short":        {bundle[:len(bundle)/2], registry, "bundle failed verification."},
		"no registry":      {bundle, []byte(`{"keys":1}`), "key registry cannot be read"},
	}
	browser.Each(t, func(p *browser.Page) {
		for name, c := range cases {
			p.Open("file://" + file)
			browser.Eval[bool](p, fmt.Sprintf(drop, base64.StdEncoding.EncodeToString(c.bundle), base64.StdEncoding.EncodeToString(c.registry)))
			p.Until(answer)
			text := browser.Eval[string](p, answer)
			assert.Contains(p.T, text, c.want, name)
			if name == "intact" {
				assert.Contains(p.T, text, "inv_000007", "the account is made from the records")
			}
			p.Keep(name, false)
		}
	})
}

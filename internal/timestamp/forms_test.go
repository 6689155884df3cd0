//go:build integration

package timestamp_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/asn1"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/internal/timestamp"
)

func element(tag byte, content ...[]byte) []byte {
	der, _ := asn1.Marshal(asn1.RawValue{Class: int(tag >> 6), IsCompound: tag&0x20 != 0, Tag: int(tag & 0x1f), Bytes: slices.Concat(content...)})
	return der
}

// insert adds an element at the start of the one that a path of indexes leads to.
func insert(t *testing.T, der, added []byte, path ...int) []byte {
	var outer asn1.RawValue
	_, err := asn1.Unmarshal(der, &outer)
	require.NoError(t, err)
	if len(path) == 0 {
		return element(der[0], added, outer.Bytes)
	}
	var children [][]byte
	for rest := outer.Bytes; len(rest) > 0; {
		var child asn1.RawValue
		rest, err = asn1.Unmarshal(rest, &child)
		require.NoError(t, err)
		children = append(children, child.FullBytes)
	}
	children[path[0]] = insert(t, children[path[0]], added, path[1:]...)
	return element(der[0], children...)
}

// 'openssl cms' signs in the ways that 'openssl ts' has no option for.
func TestFormsOfToken(t *testing.T) {
	program, dir := testserver.Program(t, "openssl"), t.TempDir()
	openssl := func(t *testing.T, args string) []byte {
		var stderr bytes.Buffer
		cmd := exec.Command(program, strings.Fields(args)...)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, []string{"OPENSSL_CONF=" + os.DevNull}
		output, err := cmd.Output()
		require.NoError(t, err, "%s: %s", args, &stderr)
		return output
	}
	const request, pss = "req -x509 -noenc -days 2 -addext subjectKeyIdentifier=hash ", " -keyopt rsa_padding_mode:pss"
	openssl(t, request+"-newkey rsa:2048 -subj /CN=root -addext basicConstraints=critical,CA:true -keyout root.key -out root.pem")
	for name, key := range map[string]string{"rsa": "rsa:2048", "pss": "rsa-pss", "ec": "ec -pkeyopt ec_paramgen_curve:P-384"} {
		openssl(t, request+"-newkey "+key+" -subj /CN="+name+" -addext extendedKeyUsage=critical,timeStamping -keyout "+name+".key -out "+name+".pem"+
			" -CA root.pem -CAkey root.key -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest")
	}
	roots, err := timestamp.LoadRoots(filepath.Join(dir, "root.pem"))
	require.NoError(t, err)

	at, hash, one := time.Now().UTC().Add(time.Hour).Truncate(time.Second), sha256.Sum256(data), element(0x02, []byte{1})
	oid, err := asn1.Marshal(asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1})
	require.NoError(t, err)
	info := element(0x30, one, oid, element(0x30, element(0x30, oid), element(0x04, hash[:])), one,
		element(0x18, []byte(at.Format("20060102150405")+".250Z")), element(0x30, one, element(0x80, []byte{100})))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "info"), info, 0o600))
	sign := func(t *testing.T, signer, options string) []byte {
		return openssl(t, "cms -sign -binary -nodetach -in info -outform DER -signer "+signer+".pem -inkey "+signer+".key "+options)
	}
	respond := func(status byte, token []byte) []byte {
		return element(0x30, element(0x30, element(0x02, []byte{status})), token)
	}

	for name, form := range map[string]struct {
		signer, options string
		status          byte
		// choice is put among the certificates.
		choice []byte
	}{
		"PSS":                              {signer: "rsa", options: "-md sha256" + pss + " -keyopt rsa_pss_saltlen:digest"},
		"PSS with SHA-512 and a long salt": {signer: "rsa", options: "-md sha512" + pss + " -keyopt rsa_pss_saltlen:max"},
		"PSS with the default salt":        {signer: "rsa", options: "-md sha384" + pss + " -keyopt rsa_pss_saltlen:20"},
		"a key for PSS alone":              {signer: "pss", options: "-md sha256" + pss},
		"an attribute certificate":         {signer: "rsa", choice: element(0xa2, element(0x30, one), element(0x30, oid), element(0x03, []byte{0, 1}))},
		"one of version 1":                 {signer: "ec", choice: element(0xa1, element(0x30, one), element(0x30, oid), element(0x03, []byte{0, 1}))},
		"a signer named by its key":        {signer: "ec", options: "-md sha384 -keyid"},
		"indefinite lengths":               {signer: "rsa", options: "-stream"},
		"granted with modifications":       {signer: "rsa", status: 1},
	} {
		t.Run(name, func(t *testing.T) {
			token := sign(t, form.signer, "-econtent_type 1.2.840.113549.1.9.16.1.4 "+form.options)
			if form.choice != nil {
				token = insert(t, token, form.choice, 1, 0, 3)
			}
			response := respond(form.status, token)
			got, err := timestamp.Check(response, data, roots)
			require.NoError(t, err)
			assert.Equal(t, at.Add(1350*time.Millisecond), got)

			_, err = timestamp.Check(bytes.Replace(response, []byte(".250Z"), []byte(".150Z"), 1), data, roots)
			require.ErrorContains(t, err, "digest mismatch")
			response[len(response)-10] ^= 1
			_, err = timestamp.Check(response, data, roots)
			assert.Regexp(t, "verification error|signature does not fit", err)
		})
	}

	t.Run("what was signed as something else is no timestamp", func(t *testing.T) {
		const other, tstInfo = "\x01\x09\x10\x01\x05", "\x01\x09\x10\x01\x04"
		token := sign(t, "rsa", "-econtent_type 1.2.840.113549.1.9.16.1.5")
		_, err := timestamp.Check(respond(0, bytes.Replace(token, []byte(other), []byte(tstInfo), 1)), data, roots)
		assert.ErrorContains(t, err, "not signed as a timestamp")
	})
}

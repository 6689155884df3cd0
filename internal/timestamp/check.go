package timestamp

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// LoadRoots reads the certificates of trusted authorities: any number in PEM,
// or one in DER.
func LoadRoots(path string) (*x509.CertPool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read timestamp roots: %w", err)
	}
	roots, err := ParseRoots(data)
	if err != nil {
		return nil, fmt.Errorf("timestamp roots: %s %w", path, err)
	}
	return roots, nil
}

// ParseRoots is LoadRoots for a file's content.
func ParseRoots(data []byte) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if root, err := x509.ParseCertificate(data); err == nil {
		roots.AddCert(root)
	} else if !roots.AppendCertsFromPEM(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		return nil, errors.New("holds no certificate in PEM or DER")
	}
	return roots, nil
}

// ErrNoRoots means that a timestamp is intact, but that there is no telling who made it.
var ErrNoRoots = errors.New("no authority is trusted")

// Check returns the time by which a response shows that data existed: the one
// that it names, plus its stated accuracy. The certificates must have been valid
// then, so a timestamp outlives them. Their revocation is not looked up.
func Check(response, data []byte, roots *x509.CertPool) (time.Time, error) {
	stamp, err := parse(response, data)
	if err != nil {
		return time.Time{}, err
	} else if roots == nil {
		return time.Time{}, ErrNoRoots // crypto/x509 would take the system's.
	}
	// Go takes a certificate that names no purpose to be fit for any.
	if !slices.Contains(stamp.signer.ExtKeyUsage, x509.ExtKeyUsageTimeStamping) {
		return time.Time{}, errors.New("its certificate is not one for timestamping")
	}
	options := x509.VerifyOptions{
		Roots: roots, Intermediates: x509.NewCertPool(), CurrentTime: stamp.time, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	}
	for _, certificate := range stamp.certificates {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := stamp.signer.Verify(options); err != nil {
		return time.Time{}, fmt.Errorf("it is not from a trusted authority: %w", err)
	}
	return stamp.time.Add(max(0, stamp.accuracy)).UTC(), nil
}

package stamp

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/digitorus/pkcs7"
	"github.com/digitorus/timestamp"
)

// LoadRoots reads the certificates of trusted authorities: any number in PEM,
// or one in DER.
func LoadRoots(path string) (*x509.CertPool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read timestamp roots: %w", err)
	}
	roots := x509.NewCertPool()
	if root, err := x509.ParseCertificate(data); err == nil {
		roots.AddCert(root)
	} else if !roots.AppendCertsFromPEM(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		return nil, fmt.Errorf("timestamp roots: %s holds no certificate in PEM or DER", path)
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
		return time.Time{}, ErrNoRoots // The library would skip the chain.
	}
	berReader.Lock()
	signed, err := pkcs7.Parse(stamp.RawToken) // which parse has shown not to panic
	berReader.Unlock()
	if err != nil {
		return time.Time{}, err
	}
	// Go takes a certificate that names no purpose to be fit for any.
	if signer := signed.GetOnlySigner(); signer == nil || !slices.Contains(signer.ExtKeyUsage, x509.ExtKeyUsageTimeStamping) {
		return time.Time{}, errors.New("its certificate is not one for timestamping")
	}
	options := x509.VerifyOptions{
		Roots: roots, Intermediates: x509.NewCertPool(), CurrentTime: stamp.Time, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	}
	for _, certificate := range signed.Certificates {
		options.Intermediates.AddCert(certificate)
	}
	if err := signed.VerifyWithOpts(options); err != nil {
		return time.Time{}, fmt.Errorf("it is not from a trusted authority: %w", err)
	}
	return stamp.Time.Add(max(0, stamp.Accuracy)).UTC(), nil
}

// berReader guards the libraries' BER reader, which counts in a global variable.
var berReader sync.Mutex

// parse reads a response for data, which its own certificate has signed.
func parse(der, data []byte) (stamp *timestamp.Timestamp, err error) {
	berReader.Lock()
	defer berReader.Unlock()
	defer func() {
		// The library's BER reader indexes past the end of some broken input.
		if recover() != nil {
			stamp, err = nil, errors.New("not a timestamp")
		}
	}()
	if len(der) > MaxBytes {
		return nil, errors.New("too large for a timestamp")
	}
	if stamp, err = timestamp.ParseResponse(der); err != nil {
		return nil, fmt.Errorf("not a valid timestamp: %.200s", err.Error())
	}
	if len(stamp.Certificates) == 0 {
		return nil, errors.New("the timestamp holds no certificate")
	}
	if sum := sha256.Sum256(data); stamp.HashAlgorithm != crypto.SHA256 || !bytes.Equal(stamp.HashedMessage, sum[:]) {
		return nil, errors.New("the timestamp is for other data")
	}
	return stamp, nil
}

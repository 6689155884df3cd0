package auditredactprocessor

import "errors"

// Config is the processor's configuration.
type Config struct {
	// FingerprintKeyFile is the key that spanseal init wrote. With the same key as audit_event, fingerprints and
	// pseudonyms in traces equal those in the ledger.
	FingerprintKeyFile string `mapstructure:"fingerprint_key_file"`
}

// Validate checks the configuration. The key is read at start, so a configuration can be validated without it.
func (c *Config) Validate() error {
	if c.FingerprintKeyFile == "" {
		return errors.New("fingerprint_key_file is required; spanseal init DIR writes DIR/fingerprint.key")
	}
	return nil
}

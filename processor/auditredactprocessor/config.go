package auditredactprocessor

import "errors"

// Config is the processor's configuration.
type Config struct {
	// FingerprintKeyFile is the key that spanseal init wrote. With the same key as audit_event, fingerprints and
	// pseudonyms in traces equal those in the ledger.
	FingerprintKeyFile string `mapstructure:"fingerprint_key_file"`
	// BestEffort hands data on in the background, and drops what the rest of the pipeline cannot take.
	// A back end then cannot delay or fail the clients of a receiver that audit_event shares.
	BestEffort bool `mapstructure:"best_effort"`
}

// Validate checks the configuration. The key is read at start, so a configuration can be validated without it.
func (c *Config) Validate() error {
	if c.FingerprintKeyFile == "" {
		return errors.New("fingerprint_key_file is required; spanseal init DIR writes DIR/fingerprint.key")
	}
	return nil
}

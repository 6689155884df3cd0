package auditledgerexporter

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/kms"
	"github.com/spanseal/spanseal/internal/signer/vault"
)

// SignerConfig says where the signing key is: in a file, in Vault or in a cloud's key service.
type SignerConfig struct {
	// KeyFile is an Ed25519 key in PKCS #8.
	KeyFile string `mapstructure:"key_file"`
	// Vault is a key in Vault's or OpenBao's Transit engine.
	Vault VaultConfig `mapstructure:"vault"`
	// KMS is a key in AWS KMS or Google Cloud KMS.
	KMS KMSConfig `mapstructure:"kms"`
	// RegistryFile lists the keys that may sign. By default it is the one beside KeyFile.
	RegistryFile string `mapstructure:"registry_file"`
}

// KMSConfig names a key in a cloud's key service. Credentials come from where that cloud's SDK finds them.
type KMSConfig struct {
	// Key is the ARN of an AWS key or alias, or the resource name of a Google key version.
	Key string `mapstructure:"key"`
	// Endpoint takes the place of the service's own URL.
	Endpoint string `mapstructure:"endpoint"`
}

// VaultConfig names a Transit key, and says how to log in.
type VaultConfig struct {
	// Address is the server's URL.
	Address string `mapstructure:"address"`
	// Key is the engine's mount and the key's name, as in transit/spanseal.
	Key string `mapstructure:"key"`
	// TokenFile is read for each call, so Vault Agent can keep it fresh.
	TokenFile string `mapstructure:"token_file"`
	// Token takes the place of TokenFile. It is not renewed.
	Token configopaque.String `mapstructure:"token"`
	// Namespace may be empty.
	Namespace string `mapstructure:"namespace"`
	// CAFile, if set, holds the only roots to trust for TLS.
	CAFile string `mapstructure:"ca_file"`
}

func (c *VaultConfig) settings() vault.Settings {
	return vault.Settings{
		Address: c.Address, Key: c.Key, Token: string(c.Token), TokenFile: c.TokenFile, Namespace: c.Namespace, CAFile: c.CAFile,
	}
}

func (c *SignerConfig) validate() error {
	usesFile, usesVault, usesKMS := c.KeyFile != "", c.Vault != VaultConfig{}, c.KMS != KMSConfig{}
	switch {
	case !usesFile && !usesVault && !usesKMS:
		return errors.New("signer.key_file is required, or else signer.vault or signer.kms; 'spanseal init DIR' makes a key file")
	case usesFile && usesVault:
		return errors.New("signer takes key_file or vault, not both")
	case usesKMS && (usesFile || usesVault):
		return errors.New("signer takes only one of key_file, vault and kms")
	case usesFile:
		return nil
	case usesKMS && c.RegistryFile == "":
		return errors.New("signer.registry_file is required with signer.kms; 'spanseal init DIR --signer kms:KEY' makes one")
	case usesKMS:
		if err := kms.Settings(c.KMS).Validate(); err != nil {
			return fmt.Errorf("signer.kms: %w", err)
		}
		return nil
	case c.Vault.Token != "" && c.Vault.TokenFile != "":
		return errors.New("signer.vault takes token_file or token, not both")
	case c.RegistryFile == "":
		return errors.New("signer.registry_file is required with signer.vault; 'spanseal init DIR --signer vault:MOUNT/KEY' makes one")
	}
	settings := c.Vault.settings()
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("signer.vault: %w", err)
	}
	return nil
}

func (c *SignerConfig) open(ctx context.Context) (signer.Signer, error) {
	var service signer.Service
	var err error
	switch {
	case c.KeyFile != "":
		return signer.OpenListedKeyFile(c.KeyFile, c.RegistryFile)
	case c.KMS.Key != "":
		service, err = kms.Open(ctx, kms.Settings(c.KMS))
	default:
		service, err = vault.New(c.Vault.settings())
	}
	if err != nil {
		return nil, err
	}
	return signer.OpenService(service, c.RegistryFile)
}

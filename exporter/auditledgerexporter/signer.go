package auditledgerexporter

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/signer/vault"
)

// SignerConfig says where the signing key is: in a file or in Vault.
type SignerConfig struct {
	// KeyFile is an Ed25519 key in PKCS #8.
	KeyFile string `mapstructure:"key_file"`
	// Vault is a key in Vault's or OpenBao's Transit engine.
	Vault VaultConfig `mapstructure:"vault"`
	// RegistryFile lists the keys that may sign. By default it is the one beside KeyFile.
	RegistryFile string `mapstructure:"registry_file"`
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
	switch usesVault := c.Vault != (VaultConfig{}); {
	case !usesVault && c.KeyFile == "":
		return errors.New("signer.key_file is required, or else signer.vault; 'spanseal init DIR' makes a key file")
	case !usesVault:
		return nil
	case c.KeyFile != "":
		return errors.New("signer takes key_file or vault, not both")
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

func (c *SignerConfig) open() (signer.Signer, error) {
	if c.KeyFile != "" {
		return signer.OpenListedKeyFile(c.KeyFile, c.RegistryFile)
	}
	client, err := vault.New(c.Vault.settings())
	if err != nil {
		return nil, err
	}
	return vault.NewSigner(client, c.RegistryFile)
}

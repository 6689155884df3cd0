// Package vault signs with one Ed25519 key in the Transit engine of
// HashiCorp Vault or OpenBao. It makes three calls, which is not worth the
// official client's dependencies in a tool that auditors build and read.
package vault

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/signer"
)

// Versions returns the versions that may sign, newest first. There is at least one.
func (c *Client) Versions(ctx context.Context) ([]signer.Version, error) {
	// Keys of other types have a number in this place, so the type is read apart.
	var key struct {
		Type    string         `json:"type"`
		Derived bool           `json:"derived"`
		Oldest  int            `json:"min_encryption_version"`
		Keys    jsontext.Value `json:"keys"`
	}
	if err := c.call(ctx, http.MethodGet, "keys/"+c.name, nil, &key); err != nil {
		return nil, err
	}
	var listed map[int]struct {
		Public ed25519.PublicKey `json:"public_key"`
	}
	if key.Type != "ed25519" || key.Derived || json.Unmarshal(key.Keys, &listed) != nil {
		return nil, fmt.Errorf("%s is not a key of type ed25519 without derivation", c)
	}
	var versions []signer.Version
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(listed))) {
		if public := listed[number].Public; number >= key.Oldest && len(public) == ed25519.PublicKeySize {
			versions = append(versions, signer.Version{Name: strconv.Itoa(number), Public: public})
		}
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s has no version that may sign", c)
	}
	return versions, nil
}

// Rotate adds a version.
func (c *Client) Rotate(ctx context.Context) error {
	return c.call(ctx, http.MethodPost, "keys/"+c.name+"/rotate", struct{}{}, nil)
}

// BatchSize is the most messages that Sign should be given. By default OpenBao
// takes 1,000 JSON strings in a request, names included, and one for n messages
// has 2n+2.
const BatchSize = 499

// Limits lets a few full batches be under way at once.
func (c *Client) Limits() (messages, calls int) { return BatchSize, 4 }

// Sign signs messages, in one call unless the server has a lower limit.
func (c *Client) Sign(ctx context.Context, version signer.Version, messages [][]byte) ([][]byte, error) {
	signatures, err := c.sign(ctx, version, messages)
	if !mayBeTooLarge(err) || len(messages) < 2 {
		return signatures, err
	}
	// The same batch would be refused for ever. If its size is not the cause,
	// this ends at the first single message.
	half := len(messages) / 2
	if signatures, err = c.Sign(ctx, version, messages[:half]); err != nil {
		return nil, err
	}
	rest, err := c.Sign(ctx, version, messages[half:])
	return append(signatures, rest...), err
}

func (c *Client) sign(ctx context.Context, version signer.Version, messages [][]byte) ([][]byte, error) {
	type input struct {
		Input []byte `json:"input"`
	}
	request := struct {
		Version jsontext.Value `json:"key_version"`
		Batch   []input        `json:"batch_input"`
	}{jsontext.Value(version.Name), make([]input, len(messages))}
	for i, message := range messages {
		request.Batch[i].Input = message
	}
	var answer struct {
		Batch []struct {
			Signature string `json:"signature"`
		} `json:"batch_results"`
	}
	if err := c.call(ctx, http.MethodPost, "sign/"+c.name, request, &answer); err != nil {
		return nil, err
	}
	if len(answer.Batch) != len(messages) {
		return nil, fmt.Errorf("%s gave %d signatures for %d messages", c, len(answer.Batch), len(messages))
	}
	signatures := make([][]byte, len(messages))
	for i, result := range answer.Batch {
		// The form is vault:v1:<base64>.
		signatures[i], _ = base64.StdEncoding.DecodeString(result.Signature[strings.LastIndexByte(result.Signature, ':')+1:])
	}
	return signatures, nil
}

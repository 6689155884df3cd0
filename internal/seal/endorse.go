package seal

import (
	"context"
	"time"

	"github.com/spanseal/spanseal/keys"
)

// Endorse adds a pin to a revoked key, on the signer's word.
func Endorse(ctx context.Context, signer Signer, revoked *keys.Key, pin keys.Pin, now time.Time) error {
	key, err := KeyAt(ctx, signer, now)
	if err != nil {
		return err
	}
	pin.Endorsement = &keys.Endorsement{KeyID: key.ID, Time: now.UTC().Truncate(time.Millisecond)}
	if pin.Endorsement.Signature, err = SignText(ctx, signer, key, pin.EndorsedText(revoked.ID)); err != nil {
		return err
	}
	revoked.Pins = append(revoked.Pins, pin)
	return nil
}

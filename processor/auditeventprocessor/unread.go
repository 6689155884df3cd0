package auditeventprocessor

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ingest"
)

// unreadPatience is how long a service has for its first call. The model's span
// that offers the tools comes earlier.
const unreadPatience = time.Minute

// warnOfUnread names each scope whose spans look like tools but give no record, once.
func warnOfUnread(ctx context.Context, unread *ingest.Unread, logger *zap.Logger) {
	for ticks := time.Tick(unreadPatience / 4); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			for _, source := range unread.Take(now.Add(-unreadPatience)) {
				logger.Warn("A service sends spans that look like tools, but nothing of it is recorded. Run spanseal check on a capture of it.",
					zap.String("service", source.Service), zap.String("scope", source.Scope))
			}
		}
	}
}

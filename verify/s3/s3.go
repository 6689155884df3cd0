// Package s3 lets package verify read s3:// locations. It is apart because it
// links the AWS SDK. Import it for its effect:
//
//	import _ "github.com/spanseal/spanseal/verify/s3"
package s3

import _ "github.com/spanseal/spanseal/internal/blob/s3" // It registers the scheme.

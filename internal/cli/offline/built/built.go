// Package built holds verify.html, once `make` has put it into page/. It is apart
// from package offline, so that the page does not come to hold itself.
package built

import "embed"

//go:embed all:page
var files embed.FS

// Page returns verify.html, or nil if this program was built without it.
func Page() []byte {
	page, _ := files.ReadFile("page/verify.html")
	return page
}

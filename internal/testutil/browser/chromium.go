package browser

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

type chromium struct{ ctx context.Context }

// Chromium starts that browser, and has it trust the certificates of a test's own servers.
func Chromium(t *testing.T, trusted ...*x509.Certificate) *Page {
	t.Helper()
	var keys []string
	for _, certificate := range trusted {
		sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
		keys = append(keys, base64.StdEncoding.EncodeToString(sum[:]))
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testserver.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("ignore-certificate-errors-spki-list", strings.Join(keys, ",")))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	p := &Page{T: t, Narrowest: 320, driver: chromium{ctx}}
	p.Resize(1200, 900)
	return p
}

// Emulate has Chromium lay pages out for "screen" or "print", in the "light" or the "dark" scheme.
func (p *Page) Emulate(media, scheme string) {
	p.T.Helper()
	_, err := chromedp.Call(p.driver.(chromium).ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.T, err)
}

func (c chromium) open(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }

func (c chromium) eval(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
}

// click finds the element anew: chromedp's own nodes are stale after Back.
func (c chromium) click(selector string) error {
	at, err := chromedp.Run(c.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`((element) => {
		element.scrollIntoView({block: "center"});
		const [box] = element.getClientRects();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	if err != nil {
		return err
	}
	return chromedp.Do(c.ctx, chromedp.MouseClickXY(at[0], at[1]))
}

func (c chromium) press(keys string) error { return chromedp.Do(c.ctx, chromedp.KeyEvent(keys)) }

func (c chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c chromium) picture(whole bool) ([]byte, error) {
	if whole {
		return chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
	}
	return chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
}

func (c chromium) pdf() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
}

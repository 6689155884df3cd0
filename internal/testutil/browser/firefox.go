package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// firefox speaks Marionette, Firefox's own form of WebDriver. Debian has no geckodriver.
type firefox struct {
	conn net.Conn
	in   *bufio.Reader
}

// Marionette switches off updates and reporting by itself.
const preferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

type object = map[string]any

// Firefox starts that browser.
func Firefox(t *testing.T) *Page {
	t.Helper()
	program := testserver.Program(t, "firefox-esr")
	profile, err := os.MkdirTemp("", "firefox") //nolint:usetesting // its child processes may write there as it is removed
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(profile) })
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	cmd := exec.CommandContext(t.Context(), program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(cmd.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed.

	var port []byte
	require.Eventually(t, func() bool {
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		return len(port) > 0
	}, patience, 100*time.Millisecond, "Firefox did not start")
	conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	f := &firefox{conn, bufio.NewReader(conn)}
	require.NoError(t, f.receive(new(object))) // The greeting.
	require.NoError(t, f.call("NewSession", object{}, nil))
	p := &Page{T: t, Narrowest: 500, driver: f}
	p.Resize(1200, 900)
	return p
}

func (f *firefox) receive(into any) error {
	var size int
	if err := f.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	} else if _, err := fmt.Fscanf(f.in, "%d:", &size); err != nil {
		return err
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(f.in, text); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// call runs a command, and reads the value of its result unless that is nil.
func (f *firefox) call(command string, params object, value any) error {
	text, err := json.Marshal([]any{0, 1, "WebDriver:" + command, params})
	if err != nil {
		return err
	} else if _, err := fmt.Fprintf(f.conn, "%d:%s", len(text), text); err != nil {
		return err
	}
	var reply [4]json.RawMessage // Its kind, its id, an error and a result.
	if err := f.receive(&reply); err != nil {
		return err
	} else if string(reply[2]) != "null" {
		return fmt.Errorf("%s: %.300s", command, reply[2])
	} else if value == nil {
		return nil
	}
	return json.Unmarshal(reply[3], &struct{ Value any }{value})
}

func (f *firefox) open(url string) error { return f.call("Navigate", object{"url": url}, nil) }

func (f *firefox) eval(expression string) (text string, err error) {
	err = f.call("ExecuteScript", object{"script": "return " + expression, "args": []string{}}, &text)
	return text, err
}

func (f *firefox) click(selector string) error {
	var element map[string]string
	err := f.call("FindElement", object{"using": "css selector", "value": selector}, &element)
	for _, id := range element {
		err = f.call("ElementClick", object{"id": id}, nil)
	}
	return err
}

func (f *firefox) press(keys string) error {
	var actions []object
	for _, key := range strings.NewReplacer(Enter, "\ue007", Tab, "\ue004").Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.call("PerformActions", object{"actions": []object{{"type": "key", "id": "keys", "actions": actions}}}, nil)
}

func (f *firefox) resize(width, height int) error {
	return f.call("SetWindowRect", object{"width": width, "height": height}, nil)
}

func (f *firefox) picture(whole bool) (png []byte, err error) {
	err = f.call("TakeScreenshot", object{"full": whole}, &png)
	return png, err
}

func (f *firefox) pdf() (pdf []byte, err error) {
	err = f.call("Print", object{}, &pdf)
	return pdf, err
}

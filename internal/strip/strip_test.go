package strip

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSmoke(t *testing.T) {
	s := New(NewKey([32]byte{1}))
	for _, v := range []string{"https://svc:CANARY1@erp.example/inv/7?access_token=CANARY2", "canary.user@example.com", `{"token":"CANARY7","pin":1234}`, "a\xffCANARY"} {
		got, applied := s.Text(v)
		assert.NotZero(t, applied)
		assert.NotContains(t, strings.ToLower(got), "canary")
	}
	assert.Equal(t, sumText(`{"a":2,"b":[1,"x"]}`), s.DigestText(`{ "b": [1.0, "\u0078"], "a": 2 }`))
}

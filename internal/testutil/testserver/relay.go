package testserver

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"

	"github.com/stretchr/testify/require"
)

// Relay stands between clients and an S3 server, to count and spoil requests.
type Relay struct {
	// Requests counts them all.
	Requests atomic.Int64
	// Intercept, if set, answers in the server's place, and may pass the request on.
	Intercept atomic.Pointer[func(w http.ResponseWriter, r *http.Request, server http.Handler)]
}

// Relay leads the clients that are opened from now on through a Relay.
func (s *S3) Relay() *Relay {
	target, err := url.Parse(s.Endpoint)
	require.NoError(s.tb, err)
	relay, server := new(Relay), httputil.NewSingleHostReverseProxy(target)
	server.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		relay.Requests.Add(1)
		if intercept := relay.Intercept.Load(); intercept != nil {
			(*intercept)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	s.tb.Cleanup(front.Close)
	s.tb.Setenv("AWS_ENDPOINT_URL_S3", front.URL)
	return relay
}

// Count returns the number of requests that are made during a call.
func (r *Relay) Count(during func()) int {
	before := r.Requests.Load()
	during()
	return int(r.Requests.Load() - before)
}

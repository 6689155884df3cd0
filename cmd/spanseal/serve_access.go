package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/console"
)

// accessFlags say where the console listens, and who may use it.
type accessFlags struct {
	address, url, reviewer string
	certFile, keyFile      string
	oidc                   console.OIDCSettings
	secretFile             string
	readers, reviewers     []string
}

func (f *accessFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "listen", "127.0.0.1:7325", "the `ADDRESS` to listen on; one that is not loopback needs --oidc-issuer")
	flags.StringVar(&f.reviewer, "reviewer", "", "the `NAME` of whoever has the link, for the log and for signed records")
	flags.StringVar(&f.url, "url", "", "the https `URL` at which people reach the console, with OIDC")
	flags.StringVar(&f.certFile, "tls-cert", "", "a certificate `FILE`, unless a proxy in front serves https")
	flags.StringVar(&f.keyFile, "tls-key", "", "the certificate's key `FILE`")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider that signs people in")
	flags.StringVar(&f.oidc.ClientID, "oidc-client-id", "", "the console's client `ID` there")
	flags.StringVar(&f.secretFile, "oidc-secret-file", "", "a `FILE` with the client's secret, if it has one")
	flags.StringSliceVar(&f.oidc.Scopes, "oidc-scopes", []string{"profile"}, "the `SCOPES` to ask for besides openid")
	flags.StringVar(&f.oidc.GroupsClaim, "oidc-groups-claim", "groups", "the ID token's `CLAIM` that lists a person's groups")
	flags.StringArrayVar(&f.readers, "readers", nil, "`GROUP=ORGANIZATION` that may read; * is every organization")
	flags.StringArrayVar(&f.reviewers, "reviewers", nil, "`GROUP=ORGANIZATION` that may also review and place holds")
}

// listen fills in the settings of access. It refuses a console that others could reach without signing in.
func (f *accessFlags) listen(settings *console.Settings, signs bool) (listener net.Listener, err error) {
	host, _, err := net.SplitHostPort(f.address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if f.oidc.Issuer != "" {
		err = f.withOIDC(settings, host)
	} else {
		err = f.withToken(settings, host, signs)
	}
	if err != nil {
		return nil, err
	}
	var certificate tls.Certificate
	if (f.certFile == "") != (f.keyFile == "") {
		return nil, errors.New("--tls-cert and --tls-key need each other")
	} else if f.certFile != "" {
		if certificate, err = tls.LoadX509KeyPair(f.certFile, f.keyFile); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	if listener, err = net.Listen("tcp", f.address); err != nil {
		return nil, withHint(err, "name another address with --listen; 127.0.0.1:0 takes any free port")
	}
	// The host stays as it was typed, as that is what a certificate or a provider knows.
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	own := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if f.certFile != "" {
		own.Scheme, listener = "https", tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	settings.URL = cmp.Or(settings.URL, own)
	return listener, nil
}

func (f *accessFlags) withToken(settings *console.Settings, host string, signs bool) error {
	if !console.IsLoopback(host) || f.url+f.oidc.ClientID+f.secretFile != "" || f.readers != nil || f.reviewers != nil {
		return withHint(errors.New("without --oidc-issuer, the console serves only this machine, and knows no roles"),
			"for a team, set --oidc-issuer, --oidc-client-id, --url and --readers")
	}
	if settings.Reviewer = f.reviewer; signs || f.reviewer != "" {
		return checkReviewer(f.reviewer)
	}
	return nil
}

func (f *accessFlags) withOIDC(settings *console.Settings, host string) (err error) {
	if f.reviewer != "" {
		return withHint(errors.New("with OIDC, the provider names each person, and --reviewer does not"), "--reviewers names the groups that may review")
	} else if f.oidc.ClientID == "" || len(f.readers)+len(f.reviewers) == 0 {
		return errors.New("--oidc-issuer needs --oidc-client-id, and --readers or --reviewers")
	}
	if _, err := secureURL("oidc-issuer", f.oidc.Issuer); err != nil {
		return err
	}
	if f.url != "" || !console.IsLoopback(host) {
		if settings.URL, err = secureURL("url", f.url); err != nil {
			return err
		} else if strings.Trim(settings.URL.Path, "/") != "" {
			return errors.New("--url must have no path: the console needs a host name of its own")
		} else if f.certFile != "" && settings.URL.Scheme != "https" {
			return errors.New("with --tls-cert, --url must be https")
		}
	}
	if f.secretFile != "" {
		secret, err := os.ReadFile(f.secretFile)
		if err != nil {
			return err
		}
		f.oidc.ClientSecret = strings.TrimSpace(strings.TrimPrefix(string(secret), "\ufeff"))
	}
	if f.oidc.Readers, err = grants("readers", f.readers); err == nil {
		f.oidc.Reviewers, err = grants("reviewers", f.reviewers)
	}
	settings.OIDC = &f.oidc
	return err
}

func secureURL(flag, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !console.IsLoopback(u.Hostname())) {
		return nil, fmt.Errorf("--%s must be an https URL, unless it is on this machine", flag)
	}
	return u, nil
}

func grants(flag string, values []string) (all []console.Grant, _ error) {
	for _, value := range values {
		// A directory's group has "=" in its own name.
		at := strings.LastIndexByte(value, '=')
		if at <= 0 || at == len(value)-1 {
			return nil, withHint(fmt.Errorf("--%s %q is not GROUP=ORGANIZATION", flag, value), "write 'auditors=*' for every organization")
		}
		all = append(all, console.Grant{Group: value[:at], Organization: value[at+1:]})
	}
	return all, nil
}

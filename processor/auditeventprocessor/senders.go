package auditeventprocessor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
)

// SendersConfig says who may say what. A sender is whoever the receiver's auth
// extension authenticated.
type SendersConfig struct {
	// Attribute is the authentication attribute that names the sender. By
	// default it is "subject" (OIDC), or else "username" (basic auth).
	Attribute string `mapstructure:"attribute"`
	// Policy lists the senders whose policy decisions are verified. If unset, anyone's count as self-reported.
	Policy []string `mapstructure:"policy"`
	// Approval is the same for approvals.
	Approval []string `mapstructure:"approval"`
	// SelfReported lists further senders whose word on either counts as self-reported.
	SelfReported []string `mapstructure:"self_reported"`
	// Forwarders lists the Collectors in front. For these alone, the sender is whom they name in each span or log record.
	Forwarders []string `mapstructure:"forwarders"`
	// Organizations gives each sender's organization.
	Organizations map[string]string `mapstructure:"organizations"`
	// OrganizationAttribute is the authentication attribute that does so instead.
	OrganizationAttribute string `mapstructure:"organization_attribute"`
}

// Validate refuses an empty name, which every unauthenticated request would match.
func (c *SendersConfig) Validate() error {
	if _, blank := c.Organizations[""]; blank || c.lists("") || slices.Contains(c.Forwarders, "") {
		return errors.New("a sender's name is empty: is an environment variable unset?")
	}
	if c.Organizations != nil && c.OrganizationAttribute != "" {
		return errors.New("set organizations or organization_attribute, not both")
	}
	return nil
}

// localSender stands for receivers that have no network peer, such as filelog,
// where the config names it.
const localSender = "collector:local"

// anySender, under self_reported, stands for every sender, authenticated or not.
const anySender = "*"

func (c *SendersConfig) lists(sender string) bool {
	return slices.Contains(c.Policy, sender) || slices.Contains(c.Approval, sender) || slices.Contains(c.SelfReported, sender)
}

// verified returns each named sender's roles, by the name as it is stored.
func (c *SendersConfig) verified(key *redact.Key) map[string]fact.Role {
	roles := map[string]fact.Role{}
	for role, senders := range map[fact.Role][]string{fact.RolePolicy: c.Policy, fact.RoleApproval: c.Approval} {
		for _, sender := range senders {
			roles[ingest.Sender(key, sender)] |= role
		}
	}
	delete(roles, "") // a name of only spaces is stored as none
	return roles
}

// origin says who sent the request in ctx and what their word is good for.
func (c *SendersConfig) origin(ctx context.Context) ingest.Origin {
	info := client.FromContext(ctx)
	auth := info.Auth
	attribute := func(name string) string {
		if auth == nil || name == "" {
			return ""
		}
		text, _ := auth.GetAttribute(name).(string)
		return text
	}
	sender := attribute(c.Attribute)
	if c.Attribute == "" {
		sender = cmp.Or(attribute("subject"), attribute("username"))
	}
	if auth == nil && info.Addr == nil && (c.lists(localSender) || c.Organizations[localSender] != "") {
		sender = localSender
	}
	if slices.Contains(c.Forwarders, sender) {
		return ingest.Origin{Forwarded: c.forwarded}
	}
	return c.originOf(sender, attribute(c.OrganizationAttribute))
}

// forwarded says whom a forwarder authenticated as the sender of a span or log record.
func (c *SendersConfig) forwarded(attributes pcommon.Map) ingest.Origin {
	var organization string
	if c.OrganizationAttribute != "" {
		organization = only(attributes, "spanseal.organization")
	}
	return c.originOf(only(attributes, "spanseal.sender"), organization)
}

// only returns "" for an attribute that is there twice, as a forwarder may have overwritten just one.
func only(attributes pcommon.Map, name string) (text string) {
	seen := false
	for key, value := range attributes.All() {
		if key == name && seen {
			return ""
		} else if key == name {
			text, seen = value.Str(), true
		}
	}
	return text
}

func (c *SendersConfig) originOf(sender, organization string) ingest.Origin {
	o := ingest.Origin{Sender: sender}
	if c.Policy != nil && !slices.Contains(c.Policy, o.Sender) {
		o.Untrusted |= fact.RolePolicy
	}
	if c.Approval != nil && !slices.Contains(c.Approval, o.Sender) {
		o.Untrusted |= fact.RoleApproval
	}
	if slices.Contains(c.SelfReported, o.Sender) || slices.Contains(c.SelfReported, anySender) {
		o.Untrusted = 0
	}
	o.OwnOrganization = c.Organizations != nil || c.OrganizationAttribute != ""
	o.Organization = cmp.Or(c.Organizations[o.Sender], organization)
	return o
}

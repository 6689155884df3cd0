package auditeventprocessor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/collector/client"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/read"
)

// SendersConfig says who may say what. A sender is whoever the receiver's auth
// extension authenticated.
type SendersConfig struct {
	// Attribute is the authentication attribute that names the sender. By
	// default it is "subject" (OIDC), or else "username" (basic auth).
	Attribute string `mapstructure:"attribute"`
	// Policy lists the senders whose policy decisions count. If unset, anyone's do.
	Policy []string `mapstructure:"policy"`
	// Approval lists the senders whose approvals count. If unset, anyone's do.
	Approval []string `mapstructure:"approval"`
	// Organizations gives each sender's organization.
	Organizations map[string]string `mapstructure:"organizations"`
	// OrganizationAttribute is the authentication attribute that does so instead.
	OrganizationAttribute string `mapstructure:"organization_attribute"`
}

// Validate refuses an empty name, which every unauthenticated request would match.
func (c *SendersConfig) Validate() error {
	if _, blank := c.Organizations[""]; blank || slices.Contains(c.Policy, "") || slices.Contains(c.Approval, "") {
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

func (c *SendersConfig) names(sender string) bool {
	return slices.Contains(c.Policy, sender) || slices.Contains(c.Approval, sender) || c.Organizations[sender] != ""
}

// origin says who sent the request in ctx and what their word is good for.
func (c *SendersConfig) origin(ctx context.Context) read.Origin {
	info := client.FromContext(ctx)
	auth := info.Auth
	attribute := func(name string) string {
		if auth == nil || name == "" {
			return ""
		}
		text, _ := auth.GetAttribute(name).(string)
		return text
	}
	o := read.Origin{Sender: attribute(c.Attribute)}
	if c.Attribute == "" {
		o.Sender = cmp.Or(attribute("subject"), attribute("username"))
	}
	if auth == nil && info.Addr == nil && c.names(localSender) {
		o.Sender = localSender
	}
	if c.Policy != nil && !slices.Contains(c.Policy, o.Sender) {
		o.Untrusted |= fact.RolePolicy
	}
	if c.Approval != nil && !slices.Contains(c.Approval, o.Sender) {
		o.Untrusted |= fact.RoleApproval
	}
	o.OwnOrganization = c.Organizations != nil || c.OrganizationAttribute != ""
	o.Organization = cmp.Or(c.Organizations[o.Sender], attribute(c.OrganizationAttribute))
	return o
}

package ingest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// AgentsConfig is the agents section of audit_event. The first entry that matches counts.
type AgentsConfig []AgentConfig

// AgentConfig has the defaults of some agents.
type AgentConfig struct {
	// Name and Service are patterns, in which * matches any text. Those that are given must both match.
	Name     string         `mapstructure:"name"`
	Service  string         `mapstructure:"service"`
	Defaults DefaultsConfig `mapstructure:"defaults"`
}

// Validate checks each entry's defaults.
func (c AgentsConfig) Validate() error {
	_, err := Agents(redact.NewKey([32]byte{}), c)
	return err
}

// Agents reads the entries as Defaults does.
func Agents(key *redact.Key, config AgentsConfig) ([]fact.AgentDefaults, error) {
	var all []fact.AgentDefaults
	stripper := redact.New(key)
	for i, agent := range config {
		defaults, err := Defaults(key, agent.Defaults)
		switch {
		case agent.Name == "" && agent.Service == "":
			return nil, fmt.Errorf("entry %d needs a name or a service", i+1)
		case err == nil && defaults.Organization != "":
			err = errors.New("an organization is part of an action's id, so give it on the resource or in senders.organizations")
		}
		if err != nil {
			return nil, fmt.Errorf("agent %q: %w", cmp.Or(agent.Name, agent.Service), err)
		}
		// Facts hold an e-mail address as its pseudonym.
		name, _ := stripper.Text(agent.Name)
		service, _ := stripper.Text(agent.Service)
		all = append(all, fact.AgentDefaults{Name: name, Service: service, Defaults: defaults})
	}
	return all, nil
}

package catalog

import (
	"fmt"
	"strconv"

	"go.opentelemetry.io/collector/confmap"
)

// Config is the tools section of audit_event. The first entry that matches counts.
type Config []ToolConfig

// Validate compiles every entry.
func (c Config) Validate() error {
	_, err := New(c)
	return err
}

// ToolConfig is one entry. Its JSON form gives the digest that records carry.
type ToolConfig struct {
	// Name and Service are patterns, in which * matches any text.
	Name    string   `mapstructure:"name" json:"name"`
	Service []string `mapstructure:"service" json:"service,omitempty"`

	Action         string `mapstructure:"action" json:"action,omitempty"`
	OperationClass string `mapstructure:"operation_class" json:"operation_class,omitempty"`
	RiskCategory   string `mapstructure:"risk_category" json:"risk_category,omitempty"`
	Purpose        string `mapstructure:"purpose" json:"purpose,omitempty"`
	RetentionClass string `mapstructure:"retention_class" json:"retention_class,omitempty"`

	Requester  Expression            `mapstructure:"requester" json:"requester,omitempty"`
	Agent      Expression            `mapstructure:"agent" json:"agent,omitempty"`
	Resource   ResourceConfig        `mapstructure:"resource" json:"resource,omitempty"`
	Amount     AmountConfig          `mapstructure:"amount" json:"amount,omitempty"`
	Parameters map[string]Expression `mapstructure:"parameters" json:"parameters,omitempty"`
	Receipt    ReceiptConfig         `mapstructure:"receipt" json:"receipt,omitempty"`

	FailedWhen   Expression `mapstructure:"failed_when" json:"failed_when,omitempty"`
	ApprovalWhen Expression `mapstructure:"approval_when" json:"approval_when,omitempty"`
	// Policy is "required" if a call needs a policy decision.
	Policy string `mapstructure:"policy" json:"policy,omitempty"`
}

// Expression is CEL over arguments, result and attributes.
type Expression string

// ResourceConfig says what a call acts on.
type ResourceConfig struct {
	Type string     `mapstructure:"type" json:"type,omitempty"`
	ID   Expression `mapstructure:"id" json:"id,omitempty"`
}

// AmountConfig says what sum a call moves.
type AmountConfig struct {
	Value Expression `mapstructure:"value" json:"value,omitempty"`
	// Currency may also be a code, such as EUR.
	Currency Expression `mapstructure:"currency" json:"currency,omitempty"`
}

// ReceiptConfig says under which id another system knows a call's change.
type ReceiptConfig struct {
	System string     `mapstructure:"system" json:"system,omitempty"`
	Ref    Expression `mapstructure:"ref" json:"ref,omitempty"`
}

// Unmarshal names the entry in its errors, and takes conditions that YAML reads as booleans.
func (t *ToolConfig) Unmarshal(conf *confmap.Conf) error {
	*t = ToolConfig{}
	for _, key := range [...]string{"failed_when", "approval_when"} {
		if fixed, ok := conf.Get(key).(bool); ok {
			if err := conf.Merge(confmap.NewFromStringMap(map[string]any{key: strconv.FormatBool(fixed)})); err != nil {
				return err
			}
		} else if conf.IsSet(key) && (conf.Get(key) == nil || conf.Get(key) == "") {
			// YAML takes an unquoted !x for a tag, and drops it.
			return fmt.Errorf("tool %q: %s is empty: put a condition that starts with ! in quotes", conf.Get("name"), key)
		}
	}
	if err := conf.Unmarshal(t); err != nil {
		return fmt.Errorf("tool %q: %w", fmt.Sprint(conf.Get("name")), err)
	}
	return nil
}

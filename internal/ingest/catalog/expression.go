package catalog

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// costLimit ends an evaluation. A step costs about 1.
const costLimit = 100_000

type variable uint8

const (
	arguments variable = iota
	result
	attributes
)

var variables = [...]string{arguments: "arguments", result: "result", attributes: "attributes"}

// expression is safe for concurrent use.
type expression struct {
	program cel.Program
	// path is set if the expression only selects from the variable root. Most
	// do, and following the names takes a fraction of the program's time.
	path []string
	root variable
	uses [len(variables)]bool
	// secrecy is the most that the names which it selects say of their values.
	secrecy redact.Secrecy
	// computesName says that it selects by a name which only the call gives.
	computesName bool
}

func compile(source string, condition bool) (*expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	x := &expression{}
	x.root, x.path = pathOf(tree.NativeRep().Expr())
	ast.PostOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if i := slices.Index(variables[:], e.AsIdent()); i >= 0 {
			x.uses[i] = true
		}
		if _, name, ok := selection(e); ok {
			x.secrecy = max(x.secrecy, redact.SecrecyOf(name))
		}
	}))
	makeExact(tree.NativeRep())
	if !condition {
		x.computesName = guardNames(tree.NativeRep())
	}
	if tree, issues = env.Check(tree); issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	if kind := tree.OutputType().Kind(); condition && kind != types.BoolKind && kind != types.DynKind {
		return nil, errors.New("a condition must be true or false")
	}
	x.program, err = env.Program(tree, cel.CostLimit(costLimit), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	return x, err
}

func firstIssue(issues *cel.Issues) error {
	message, _, _ := strings.Cut(issues.Errors()[0].Message, " (in container")
	if strings.HasPrefix(message, "undeclared reference") {
		message += ": start with arguments, result or attributes, or put a fixed text in quotes"
	}
	return errors.New(message)
}

// selection reads from.name, from.?name and from["name"].
func selection(e ast.Expr) (from ast.Expr, name string, ok bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), !e.AsSelect().IsTestOnly()
	}
	if call := e.AsCall(); slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) {
		name, ok := call.Args()[1].AsLiteral().(types.String)
		return call.Args()[0], string(name), ok
	}
	return nil, "", false
}

// pathOf returns nil unless e is a variable, or a selection from one.
func pathOf(e ast.Expr) (variable, []string) {
	if i := slices.Index(variables[:], e.AsIdent()); i >= 0 {
		return variable(i), []string{}
	}
	if from, name, ok := selection(e); ok {
		if root, path := pathOf(from); path != nil {
			return root, append(path, name)
		}
	}
	return 0, nil
}

// value returns nil where the call lacks what the expression needs.
func (x *expression) value(c *content) *value {
	if x.path != nil {
		v := c.variable(x.root)
		for i := 0; i < len(x.path) && v != nil && v.kind != kindUnfit; i++ {
			v = v.member(x.path[i])
		}
		return v
	}
	out, _, err := x.program.Eval(c)
	if err == nil {
		return new(fromCEL(out))
	}
	if _, tooCostly := errors.AsType[interpreter.EvalCancelledError](err); tooCostly || errors.Is(err, errUnfit) {
		return &value{kind: kindUnfit}
	}
	return nil
}

// isSecret reports whether text, which x gave, holds a value from under a secret name.
func (x *expression) isSecret(c *content, text string) bool {
	if x.secrecy.Covers(text) {
		return true
	}
	if x.path != nil || x.secrecy == 0 && !x.computesName {
		return false
	}
	// Under an unclear name it takes the value itself to tell, and text may have more.
	secrets := Secrets{Wide: true}
	for v, payload := range [...]*pcommon.Value{arguments: c.call.Arguments, result: c.call.Result} {
		if x.uses[v] && payload != nil {
			secrets.Add(*payload)
		}
	}
	if x.uses[attributes] {
		secrets.addMap(c.call.Attributes, 0)
		secrets.addMap(c.call.Resource, 0)
	}
	return secrets.In(text)
}

// verdict returns known if a condition can be evaluated, with holds if it is true.
func (x *expression) verdict(c *content, known, holds fact.Rule) fact.Rule {
	switch out, _, _ := x.program.Eval(c); out { // an error is neither
	case types.True:
		return known | holds
	case types.False:
		return known
	}
	return 0
}

// content gives expressions their variables, each parsed once and only if it is used.
type content struct {
	call   Call
	values [len(variables)]*value
	// roots and members are room for arguments and a result of the usual size.
	roots   [result + 1]value
	members [result + 1][8]value
}

var contents = sync.Pool{New: func() any { return new(content) }}

// release forgets the call, and lets c be used again.
func (c *content) release() {
	*c = content{}
	contents.Put(c)
}

// variable returns nil for one that the span lacks.
func (c *content) variable(v variable) *value {
	switch {
	case c.values[v] != nil:
	case v == arguments && c.call.Arguments != nil:
		c.roots[v] = contentOf(*c.call.Arguments, c.members[v][:0])
		c.values[v] = c.roots[v].decode()
	case v == result && c.call.Result != nil:
		c.roots[v] = contentOf(*c.call.Result, c.members[v][:0])
		c.values[v] = unwrapped(&c.roots[v]).decode()
	case v == attributes:
		c.values[v] = layered(appendAttributes(nil, c.call.Attributes), appendAttributes(nil, c.call.Resource))
	}
	return c.values[v]
}

// ResolveName implements cel.Activation.
func (c *content) ResolveName(name string) (any, bool) {
	if i := slices.Index(variables[:], name); i >= 0 && c.variable(variable(i)) != nil {
		return c.values[i].toCEL(), true
	}
	return nil, false
}

// Parent implements cel.Activation.
func (*content) Parent() cel.Activation { return nil }

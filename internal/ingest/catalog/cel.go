package catalog

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/spanseal/spanseal/internal/redact"
)

// These cannot be typed: only makeExact and guardNames put them into an expression.
const (
	exactFunction = "@exact"
	nameFunction  = "@name"
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	function := func(name string, from *cel.Type, body func(ref.Val) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload(name+"_value", []*cel.Type{from}, cel.DynType, cel.UnaryBinding(body)))
	}
	return cel.NewEnv(
		cel.Variable(variables[arguments], cel.DynType), cel.Variable(variables[result], cel.DynType), cel.Variable(variables[attributes], cel.DynType),
		// Otherwise has(arguments.amount) would be false for arguments that were cut short.
		cel.EnableErrorOnBadPresenceTest(true),
		cel.OptionalTypes(), ext.Strings(), cel.ASTValidators(cel.ValidateRegexLiterals()), cel.CustomTypeAdapter(adapter{}),
		function(exactFunction, cel.DynType, exact),
		function(nameFunction, cel.DynType, unlessSecret),
		function("decimal", cel.DynType, decimal),
		function("parse", cel.StringType, func(text ref.Val) ref.Val { return new(parse(string(text.(types.String)), nil)).toCEL() }),
	)
})

func decimal(v ref.Val) ref.Val {
	if text, ok := v.(types.String); ok && isNumber(strings.TrimSpace(string(text))) {
		return numberOf(strings.TrimSpace(string(text)))
	}
	if n, ok := exact(v).(*number); ok {
		return n
	}
	return types.NewErr("not a number")
}

// makeExact gives each operator on numbers our numbers to work on.
func makeExact(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind {
			return
		}
		call := e.AsCall()
		operands := slices.Clone(call.Args())
		wrap := func(i int) {
			id++
			operands[i] = factory.NewCall(id, exactFunction, operands[i])
			e.SetKindCase(factory.NewCall(e.ID(), call.FunctionName(), operands...))
		}
		switch call.FunctionName() {
		case operators.Add, operators.Subtract, operators.Multiply, operators.Divide:
			wrap(0)
			wrap(1) // or the checker would take the result for an int
		case operators.In, operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
			// The left operand makes the comparison.
			if _, ofText := operands[1].AsLiteral().(types.String); !ofText {
				wrap(0)
			}
		}
	}))
}

// guardNames keeps from[name] from reading a secret by a name that is computed,
// which would leave nothing for the secret scan to go by. It reports whether there is such a name.
func guardNames(tree *ast.AST) (found bool) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		if name := call.FunctionName(); (name == operators.Index || name == operators.OptIndex) && call.Args()[1].Kind() != ast.LiteralKind {
			id, found = id+1, true
			e.SetKindCase(factory.NewCall(e.ID(), name, call.Args()[0], factory.NewCall(id, nameFunction, call.Args()[1])))
		}
	}))
	return found
}

func unlessSecret(name ref.Val) ref.Val {
	if text, ok := name.(types.String); ok && redact.SecrecyOf(string(text)).Always() {
		return unfit()
	}
	return name
}

var errUnfit = errors.New("a value cannot be read exactly")

func unfit() ref.Val { return types.WrapErr(errUnfit) }

// adapter decodes a member when CEL first reaches it.
type adapter struct{}

func (adapter) NativeToValue(native any) ref.Val {
	if v, ok := native.(*value); ok {
		return v.toCEL()
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

func (v *value) toCEL() ref.Val {
	if v.cel == nil {
		v.cel = v.decode().convert()
	}
	return v.cel
}

func (v *value) convert() ref.Val {
	switch v.kind {
	case kindNull:
		return types.NullValue
	case kindBool:
		return types.Bool(v.text == "true")
	case kindString:
		return types.String(v.text)
	case kindNumber:
		if !strings.ContainsAny(v.text, ".eE") {
			if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
				return types.Int(n)
			}
		}
		return numberOf(v.text)
	case kindList:
		items := make([]any, len(v.members))
		for i := range items {
			items[i] = &v.members[i]
		}
		return types.NewList(adapter{}, items)
	case kindObject:
		members := make(map[string]any, len(v.members))
		for i := range v.members {
			if m := &v.members[i]; members[m.name] == nil {
				members[m.name] = m
			} else {
				members[m.name] = unfit()
			}
		}
		return types.NewMap(adapter{}, members)
	default:
		return unfit()
	}
}

// fromCEL is the inverse of toCEL.
func fromCEL(v ref.Val) value {
	switch v := exact(v).(type) {
	case types.Null:
		return value{kind: kindNull}
	case *types.Optional:
		if !v.HasValue() {
			return value{kind: kindNull}
		}
		return fromCEL(v.GetValue())
	case types.Bool:
		return value{kind: kindBool, text: strconv.FormatBool(bool(v))}
	case types.String, types.Timestamp, types.Duration:
		text, _ := v.ConvertToType(types.StringType).(types.String)
		return value{kind: kindString, text: string(text)}
	case *number:
		if text, ok := v.plain(); ok {
			return value{kind: kindNumber, text: text}
		}
	case traits.Mapper:
		object := value{kind: kindObject}
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			member := fromCEL(v.Get(key))
			member.name = fromCEL(key).text
			object.members = append(object.members, member)
		}
		return object
	case traits.Lister:
		list := value{kind: kindList}
		for items := v.Iterator(); items.HasNext() == types.True; {
			list.members = append(list.members, fromCEL(items.Next()))
		}
		return list
	}
	return value{kind: kindUnfit}
}

package catalog

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// These bound the work of exact arithmetic. Every double is within them.
const (
	maxDigits   = 400
	maxExponent = 400
)

// isNumber reports whether text is a number in JSON's syntax.
func isNumber(text string) bool {
	rest := strings.TrimPrefix(text, "-")
	digits := func() bool {
		before := len(rest)
		for rest != "" && '0' <= rest[0] && rest[0] <= '9' {
			rest = rest[1:]
		}
		return len(rest) < before
	}
	accept := func(some string) bool {
		found := rest != "" && strings.IndexByte(some, rest[0]) >= 0
		if found {
			rest = rest[1:]
		}
		return found
	}
	if !accept("0") && !digits() || accept(".") && !digits() {
		return false
	}
	if accept("eE") {
		if accept("+-"); !digits() {
			return false
		}
	}
	return rest == ""
}

// number takes the place of CEL's double, and keeps every digit. Its arithmetic
// is exact, so 4050 / 100 is 40.5, and 0.1 + 0.2 is 0.3.
type number struct {
	// text is as it was sent. The result of arithmetic has ratio instead.
	text  string
	ratio *big.Rat
	// near is the nearest double.
	near float64
}

// numberOf takes a text for which isNumber holds.
func numberOf(text string) ref.Val {
	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(text[i+1:]) // at its limit if it is out of range
	}
	if len(text) > maxDigits || exponent > maxExponent || exponent < -maxExponent {
		return unfit()
	}
	near, _ := strconv.ParseFloat(text, 64) // an infinity still compares
	return &number{text: text, near: near}
}

// exact turns CEL's own numbers into ours, and leaves other values alone.
func exact(v ref.Val) ref.Val {
	switch n := v.(type) {
	case types.Int:
		return &number{text: strconv.FormatInt(int64(n), 10), near: float64(n)}
	case types.Uint:
		return &number{text: strconv.FormatUint(uint64(n), 10), near: float64(n)}
	case types.Double:
		if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
			return unfit()
		}
		return &number{text: strconv.FormatFloat(float64(n), 'f', -1, 64), near: float64(n)}
	}
	return v
}

// fromRatio gives an int where it can, as only that can index a list.
func fromRatio(r *big.Rat) ref.Val {
	if r.IsInt() && r.Num().IsInt64() {
		return types.Int(r.Num().Int64())
	}
	near, _ := r.Float64()
	return &number{ratio: r, near: near}
}

func (n *number) rat() *big.Rat {
	if n.ratio == nil {
		n.ratio, _ = new(big.Rat).SetString(n.text)
	}
	return n.ratio
}

// plain writes n with no exponent. It fails if the digits never end.
func (n *number) plain() (string, bool) {
	if n.text != "" && !strings.ContainsAny(n.text, "eE") {
		return n.text, true
	}
	places, ends := n.rat().FloatPrec()
	return n.rat().FloatString(places), ends
}

func (n *number) apply(operation func(z, x, y *big.Rat) *big.Rat, other ref.Val) ref.Val {
	o, ok := exact(other).(*number)
	if !ok {
		return types.MaybeNoSuchOverloadErr(other)
	}
	return fromRatio(operation(new(big.Rat), n.rat(), o.rat()))
}

func (n *number) Add(other ref.Val) ref.Val      { return n.apply((*big.Rat).Add, other) }
func (n *number) Subtract(other ref.Val) ref.Val { return n.apply((*big.Rat).Sub, other) }
func (n *number) Multiply(other ref.Val) ref.Val { return n.apply((*big.Rat).Mul, other) }
func (n *number) Negate() ref.Val                { return n.Multiply(types.IntNegOne) }

func (n *number) Divide(other ref.Val) ref.Val {
	if o, ok := exact(other).(*number); ok && o.rat().Sign() == 0 {
		return types.NewErr("division by zero")
	}
	return n.apply((*big.Rat).Quo, other)
}

func (n *number) Compare(other ref.Val) ref.Val {
	o, ok := exact(other).(*number)
	switch {
	case !ok:
		return types.MaybeNoSuchOverloadErr(other)
	case n.near != o.near: // rounding never reverses an order
		return types.Int(cmp.Compare(n.near, o.near))
	}
	return types.Int(n.rat().Cmp(o.rat()))
}

func (n *number) Equal(other ref.Val) ref.Val { return types.Bool(n.Compare(other) == types.IntZero) }
func (*number) Type() ref.Type                { return types.DoubleType }
func (n *number) Value() any                  { return n.near }

func (n *number) ConvertToNative(to reflect.Type) (any, error) {
	return types.Double(n.near).ConvertToNative(to)
}

func (n *number) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.StringType:
		if text, ok := n.plain(); ok {
			return types.String(text)
		}
		return unfit()
	case types.IntType, types.UintType:
		return types.String(new(big.Int).Quo(n.rat().Num(), n.rat().Denom()).String()).ConvertToType(to)
	}
	return types.Double(n.near).ConvertToType(to)
}

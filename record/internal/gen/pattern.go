package main

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
)

// writePattern writes a function that checks a text piece by piece. It takes the
// longest match of each piece and never goes back, so it can accept no more than
// the expression does. A test shows that it accepts no less.
func (c *checks) writePattern(out *source, name, expr string) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil || re.Op != syntax.OpConcat || re.Sub[0].Op != syntax.OpBeginText || re.Sub[len(re.Sub)-1].Op != syntax.OpEndText {
		panic(expr + " is not a pattern that is anchored at both ends")
	}
	re.Sub = re.Sub[1 : len(re.Sub)-1]
	// A long pattern gets a line a piece: nested, each choice would repeat all before it.
	if len(re.Sub) <= 3 {
		out.printf("// %s checks %s.\nfunc %[1]s(s string) bool { return %[3]s == len(s) }\n", name, expr, c.after(re, "0"))
		return
	}
	out.printf("// %s checks %s.\nfunc %[1]s(s string) bool {\ni := 0", name, expr)
	for _, piece := range re.Sub {
		out.printf("i = %s", c.after(piece, "i"))
	}
	out.printf("return i == len(s)\n}\n")
}

// after is the expression for the index after a piece that starts at from.
func (c *checks) after(re *syntax.Regexp, from string) string {
	switch re.Op {
	case syntax.OpLiteral:
		return fmt.Sprintf("literal(s, %s, %q)", from, string(re.Rune))
	case syntax.OpCharClass:
		return fmt.Sprintf("%s.one(s, %s)", c.set(re), from)
	case syntax.OpPlus:
		return fmt.Sprintf("%s.upTo(s, %s, len(s))", c.set(re.Sub[0]), from)
	case syntax.OpRepeat:
		if re.Min == re.Max {
			return fmt.Sprintf("%s.exactly(s, %s, %d)", c.set(re.Sub[0]), from, re.Max)
		}
		if re.Min == 1 {
			return fmt.Sprintf("%s.upTo(s, %s, %d)", c.set(re.Sub[0]), from, re.Max)
		}
	case syntax.OpQuest:
		return fmt.Sprintf("max(%s, %s)", from, c.after(re.Sub[0], from))
	case syntax.OpAlternate:
		var options []string
		for _, option := range re.Sub {
			options = append(options, c.after(option, from))
		}
		return "max(" + strings.Join(options, ", ") + ")"
	case syntax.OpCapture, syntax.OpConcat:
		for _, piece := range re.Sub {
			from = c.after(piece, from)
		}
		return from
	default:
	}
	panic(fmt.Sprintf("%s is not supported in a pattern", re))
}

// set names the variable for a class of ASCII characters.
func (c *checks) set(class *syntax.Regexp) string {
	if class.Op != syntax.OpCharClass || slices.Max(class.Rune) > '~' {
		panic(fmt.Sprintf("%s is not a class of ASCII characters", class))
	}
	ranges := string(class.Rune)
	if !slices.Contains(c.sets, ranges) {
		c.sets = append(c.sets, ranges)
	}
	return fmt.Sprintf("set%d", slices.Index(c.sets, ranges))
}

package record

// The routes through the libraries, and the fast pattern matcher, for comparison.
var (
	ParseAnyLayout = parseAnyLayout
	CompiledSchema = compiledSchema
)

func PatternMatcher(expr string) func(string) bool { return compilePattern(expr).match }

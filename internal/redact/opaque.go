package redact

// opaque reports whether value looks like random key material, and not like words, a path, a UUID or a ULID.
func opaque(value string) bool {
	const shortest, longestWord, longestName = 16, 13, 27
	if len(value) < shortest || !all(value, classToken) || isULID(value) {
		return false
	}
	for i := 0; i < len(value); i++ {
		run := value[i:skip(value, i, classAlnum)]
		if len(run) > longestName || len(run) > longestWord && oddities(run) > max(2, len(run)/8) {
			return true
		}
		i += len(run)
	}
	// Base64, which its own punctuation has cut into short runs.
	return bothCases(value) && oddities(value) > len(value)/4
}

// oddities counts what random text often has and names seldom do: a letter next to a digit, or two capitals in a row
// where there is lower case too.
func oddities(text string) (n int) {
	mixedCase := bothCases(text)
	for i := 1; i < len(text); i++ {
		a, b := classes[text[i-1]], classes[text[i]]
		if (a|b)&classDigit != 0 && (a|b)&classLetter != 0 || mixedCase && a&b&classUpper != 0 {
			n++
		}
	}
	return n
}

func bothCases(text string) bool {
	return until(text, 0, classLower) < len(text) && until(text, 0, classUpper) < len(text)
}

func isULID(value string) bool {
	return len(value) == 26 && value[0] == '0' && all(value, classUpper|classDigit)
}

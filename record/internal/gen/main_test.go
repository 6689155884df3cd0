package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	text, err := os.ReadFile("../../schema.json")
	require.NoError(t, err)
	files, err := generate(text)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for name, want := range files {
		got, err := os.ReadFile("../../" + name)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "run go generate ./record")
	}
}

func TestUnknownKeywordStopsGeneration(t *testing.T) {
	_, err := generate([]byte(`{"type": "array", "uniqueItems": true}`))
	require.ErrorContains(t, err, "uniqueItems")
}

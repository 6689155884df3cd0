package main

import (
	"context"
	"syscall/js"
	"time"

	"github.com/spanseal/spanseal/internal/cli/offline"
)

// main takes the page's files from the global inputs, and leaves its answer in the global outcome.
func main() {
	outcome := js.Global().Get("Object").New()
	if page, err := offline.Account(context.Background(), input(0), input(1), input(2), time.Now()); err != nil {
		outcome.Set("problem", err.Error())
	} else {
		outcome.Set("page", page)
	}
	js.Global().Set("outcome", outcome)
}

func input(i int) []byte {
	array := js.Global().Get("inputs").Index(i)
	content := make([]byte, array.Length())
	js.CopyBytesToGo(content, array)
	return content
}

// Command secrets describes a call with its secrets, for the tests that run the real collector.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	spanseal "github.com/spanseal/spanseal/sdk/go"
	"github.com/spanseal/spanseal/sdk/go/attr"
)

func main() {
	ctx := context.Background()
	audit, err := spanseal.New(ctx, spanseal.Settings{Agent: "support", Version: "1", Owner: "head_of_support", Purpose: "support", DataBoundary: "eu"})
	check(err)
	payee := struct{ ID, Password string }{"cus_5", "CANARY <one>"}
	call := spanseal.Call{
		Tool: "refund", Arguments: payee, Requester: "usr_4821", Resource: "ord_7",
		Decision:   spanseal.Policy{ID: "refunds", Version: "1", Digest: [32]byte{1}}.RequireApproval("finance"),
		Attributes: map[string]string{attr.RequestedActionParameters + "payee": payee.ID, attr.RequestedActionParameters + "who": payee.Password},
	}
	refund := func(_ context.Context, action *spanseal.Action) (string, error) {
		action.Receipt("bank", payee.Password)
		return "Refunded.", nil
	}
	_, err = spanseal.Do(ctx, audit, call, refund)
	var pending *spanseal.PendingError
	if !errors.As(err, &pending) {
		log.Fatal("the call did not pause: ", err)
	}
	call.Answer, err = audit.Answer(ctx, pending.Request, true, spanseal.Reviewer{ID: "usr_cfo", Roles: []string{"finance"}})
	check(err)
	_, err = spanseal.Do(ctx, audit, call, refund)
	check(errors.Join(err, audit.Shutdown(ctx)))
	fmt.Println("{}")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

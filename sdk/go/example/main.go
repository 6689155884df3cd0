// Command example refunds three orders: one at once, one after an approval, and one never.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"log"
	"os"
	"strconv"

	spanseal "github.com/spanseal/spanseal/sdk/go"
)

var (
	rules = spanseal.Policy{ID: "refunds", Version: "3", Digest: sha256.Sum256([]byte("above 500, finance approves"))}
	// refunded stands for your bank.
	refunded = map[string]int{}
)

func refund(ctx context.Context, audit *spanseal.Audit, order string, amount int, answer *spanseal.Answer) (string, error) {
	call := spanseal.Call{
		Tool: "refund", Arguments: map[string]any{"order": order, "amount": amount}, Decision: rules.Allow(), Answer: answer,
		Requester: "usr_4821", Resource: order, Amount: strconv.Itoa(amount), Currency: "EUR",
	}
	if amount > 500 {
		call.Decision = rules.RequireApproval("finance")
	}
	return spanseal.Do(ctx, audit, call, func(ctx context.Context, action *spanseal.Action) (string, error) {
		refunded[order] = amount
		action.Receipt("bank", "rf_"+order)
		action.ReadBack(ctx, amount, refunded[order])
		return "Refunded.", nil
	})
}

func run(ctx context.Context, audit *spanseal.Audit, order string, amount int, approved bool) error {
	_, err := refund(ctx, audit, order, amount, nil)
	var pending *spanseal.PendingError
	if !errors.As(err, &pending) {
		return err
	}
	// The rest may run hours later, in another process.
	answer, err := audit.Answer(ctx, pending.Request, approved, spanseal.Reviewer{ID: "usr_cfo", Roles: []string{"finance"}})
	if err != nil {
		return err
	}
	_, err = refund(ctx, audit, order, amount, answer)
	if refused := (*spanseal.RefusedError)(nil); errors.As(err, &refused) {
		return nil
	}
	return err
}

func main() {
	ctx := context.Background()
	audit, err := spanseal.New(ctx, spanseal.Settings{Agent: "support", Version: "1.4.0", Owner: "head_of_support", Purpose: "support", DataBoundary: "eu"})
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(
		run(ctx, audit, "small", 40, true), run(ctx, audit, "approved", 900, true), run(ctx, audit, "rejected", 5000, false),
		audit.Shutdown(ctx), json.NewEncoder(os.Stdout).Encode(refunded))
	if err != nil {
		log.Fatal(err)
	}
}

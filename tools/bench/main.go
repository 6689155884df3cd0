// Command bench is `make bench`. It sends the same requests to Spanseal and to
// a stock Collector, one after the other, and prints what each cost. Only the
// ratios carry over to another machine.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// sizes say how much work the scenarios do.
type sizes struct {
	actions, large, captures, execution, pending, seconds int
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var (
		size  sizes
		b     bench
		names []string
	)
	for _, s := range scenarios(size) {
		names = append(names, s.name)
	}
	flag.IntVar(&size.actions, "actions", 100_000, "actions for http, grpc, redact and catalog; small sends a quarter, and unrelated sends 20 times as many spans")
	flag.IntVar(&size.large, "large", 5_000, "actions with 64 KiB arguments")
	flag.IntVar(&size.captures, "captures", 100, "repetitions of testdata/captures")
	flag.IntVar(&size.execution, "execution", 10_000, "actions in the one execution")
	flag.IntVar(&size.pending, "pending", 1_000_000, "pending approvals")
	flag.IntVar(&size.seconds, "seconds", 20, "duration of single")
	only := flag.String("only", strings.Join(names, ","), "scenarios to run")
	flag.StringVar(&b.stock, "stock", ".build/stock/otelcol-stock", "the stock Collector, as stock-builder.yaml builds it")
	flag.StringVar(&b.scratch, "dir", "data", "where to put scratch files; a tmpfs would make syncing free")
	flag.StringVar(&b.ledger, "ledger", "", "a folder from internal/testutil/querytest, on whose ledger pending times the restart")
	flag.Parse()

	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no scenario %q: there are %s", name, strings.Join(names, ", "))
		}
	}
	var err error
	if b.stock, err = filepath.Abs(b.stock); err != nil {
		return err
	}
	if b.ledger != "" {
		if b.ledger, err = filepath.Abs(b.ledger); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(b.scratch, 0o700); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	fmt.Printf("%s/%s, %d cores, %s. Each cell is Spanseal / stock = ratio.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Println("| Scenario | Work | Stock pipeline | CPU each, µs | Peak memory, MiB | Acknowledgement p99, ms | Notes |")
	fmt.Println("|---|---|---|---|---|---|---|")
	for _, s := range scenarios(size) {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		ours, stock, err := b.compare(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Println(row(s, ours, stock))
	}
	return nil
}

func row(s scenario, ours, stock result) string {
	units, unit := ours.actions, "actions"
	if s.spans > 0 {
		units, unit = s.spans, "spans"
	} else if units == 0 {
		units = s.actions
	}
	cell := func(of func(result) float64) string {
		return fmt.Sprintf("%.1f / %.1f = %.2f", of(ours), of(stock), of(ours)/of(stock))
	}
	var notes []string
	if ours.refusals > 0 {
		notes = append(notes, fmt.Sprintf("%d refusals", ours.refusals))
	}
	if s.restart {
		notes = append(notes, fmt.Sprintf("ready %v after kill -9", ours.restart.Round(10*time.Millisecond)))
	}
	return "| " + strings.Join([]string{
		s.name, fmt.Sprint(units, " ", unit), s.stock.name,
		cell(func(r result) float64 { return r.cpu.Seconds() * 1e6 / float64(units) }),
		cell(func(r result) float64 { return float64(r.peakBytes) / (1 << 20) }),
		cell(func(r result) float64 { return r.ackP99.Seconds() * 1e3 }),
		strings.Join(notes, "; "),
	}, " | ") + " |"
}

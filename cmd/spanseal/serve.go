package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/cli/offline/built"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// serveGCPercent keeps the heap close to the size of the index. A fixed limit would
// have the garbage collector run without pause once the index has outgrown it.
const serveGCPercent = 20

type serveCommand struct {
	admin    adminFlags
	keys     keysFlag
	roots    rootsFlag
	access   accessFlags
	earlier  []string
	keyFile  string
	interval time.Duration
}

func newServe() *cobra.Command {
	var s serveCommand
	cmd := &cobra.Command{
		Use:   "serve LEDGER --keys REGISTRY --anchors DIR",
		Short: "Open a console for a browser on a ledger or a bundle",
		Long: `Serve runs a console in which people see the verdict, search the ledger, and
read and download its actions. It verifies the ledger as 'verify --watch' does.
With --signer they can also review findings, place holds and make bundles.

By default it listens on loopback, and prints a link with a random token. Any
other address needs sign-in with OpenID Connect. Each search and view is logged
on standard error.`,
		Example: `  spanseal serve data/ledger --keys data/keys/registry.json --anchors data/anchors
  spanseal serve bundle.zip --keys registry.json`,
		Args: cobra.ExactArgs(1),
		RunE: s.run,
	}
	s.keys.add(cmd, required)
	s.admin.anchors.add(cmd, optional)
	s.admin.signer.cmd = cmd
	addFlag(cmd, &s.admin.signer.key, "signer", signerUsage, optional)
	s.roots.add(cmd)
	s.access.add(cmd)
	cmd.Flags().StringArrayVar(&s.earlier, "earlier", nil, "`LEDGER` that the collector wrote to before this one, as for verify")
	cmd.Flags().StringVar(&s.keyFile, "fingerprint-key", "", "the collector's fingerprint key `FILE`, to let people search for e-mail addresses and masked ids")
	cmd.Flags().DurationVar(&s.interval, "interval", 10*time.Second, "pause between rounds of reading and verifying")
	return cmd
}

func (s *serveCommand) run(cmd *cobra.Command, args []string) error {
	if s.interval <= 0 {
		return errors.New("--interval must be longer than zero")
	}
	settings := console.Settings{
		Location: args[0], Registry: s.keys.load, Interval: s.interval, Verifier: built.Page(),
		Log: slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)),
	}
	listener, err := s.access.listen(&settings, s.admin.signer.key != "")
	if err != nil {
		return err
	}
	defer listener.Close()
	var from source
	defer from.close()
	if err := s.open(cmd, &from, &settings); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(serveGCPercent)
	}
	c, err := console.New(cmd.Context(), settings)
	if err != nil {
		return err
	}
	newPrinter(cmd.OutOrStdout()).line("Open %s", c.Link())

	ctx, stop := context.WithCancel(cmd.Context())
	server := &http.Server{Handler: c, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(settings.Log.Handler(), slog.LevelWarn)}
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		c.Run(ctx)
		// What is being signed gets time to finish.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // The process ends either way.
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// namingKey returns the given fingerprint key, or the one that init put beside the other keys, or nil.
func (s *serveCommand) namingKey(given *redact.Key) (*redact.Key, error) {
	for _, neighbour := range []string{s.admin.signer.key, s.keys.path} {
		if given != nil || neighbour == "" {
			continue
		}
		key, err := redact.LoadKey(filepath.Join(filepath.Dir(neighbour), keys.FingerprintFile))
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return key, err
		}
	}
	return given, nil
}

// open fills in what the console reads and signs with.
func (s *serveCommand) open(cmd *cobra.Command, from *source, settings *console.Settings) (err error) {
	ctx := cmd.Context()
	if err := from.open(ctx, settings.Location); err != nil {
		return err
	}
	settings.Ledger, settings.Verify = from.Ledger(), verify.Settings{Anchors: s.admin.anchors.location, Earlier: s.earlier}
	if settings.Verify.TimestampRoots, err = s.roots.load(); err != nil {
		return err
	}
	if settings.FingerprintKey, err = fingerprintKey(cmd, s.keyFile); err != nil {
		return err
	}
	if settings.OIDC != nil {
		if settings.OIDC.NamingKey, err = s.namingKey(settings.FingerprintKey); err != nil {
			return err
		}
	}
	if from.file != nil {
		if settings.Bundle = io.NewSectionReader(from.file, 0, from.size); s.admin.signer.key != "" {
			return withHint(errors.New("a bundle cannot take a review or a hold"), "leave out --signer, or serve the ledger")
		}
		return nil
	}
	settings.Checkpoints = settings.Ledger.Backend
	if anchors, err := s.admin.anchors.open(ctx); err != nil {
		return err
	} else if anchors != nil {
		settings.Checkpoints = anchors
	}
	if s.admin.signer.key == "" {
		return nil
	}
	writing, err := s.admin.settings(ctx, settings.Location)
	settings.Writer = &writing
	return err
}

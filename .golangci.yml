version: "2"

run:
  build-tags: [integration]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # The processor's side reaches the ledger only through record and delivery.
        processor-side:
          files: ["**/processor/**", "**/internal/{ingest,redact,fact,assemble,engine,state,delivery}/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/exporter
            - pkg: github.com/spanseal/spanseal/verify
            - pkg: github.com/spanseal/spanseal/internal/ledger
            - pkg: github.com/spanseal/spanseal/internal/blob
            - pkg: github.com/spanseal/spanseal/internal/signer
            - pkg: github.com/spanseal/spanseal/internal/timestamp
            - pkg: github.com/spanseal/spanseal/internal/retention
            - pkg: github.com/spanseal/spanseal/internal/query
            - pkg: github.com/spanseal/spanseal/internal/bundle
            - pkg: github.com/spanseal/spanseal/internal/cli
        # The ledger's side knows neither spans nor the commands that read it.
        ledger-side:
          files: ["**/exporter/**", "**/internal/{retention,ledger,blob,signer,timestamp}/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/processor
            - pkg: github.com/spanseal/spanseal/verify
            - pkg: github.com/spanseal/spanseal/internal/ingest
            - pkg: github.com/spanseal/spanseal/internal/redact
            - pkg: github.com/spanseal/spanseal/internal/fact
            - pkg: github.com/spanseal/spanseal/internal/assemble
            - pkg: github.com/spanseal/spanseal/internal/engine
            - pkg: github.com/spanseal/spanseal/internal/state
            - pkg: github.com/spanseal/spanseal/internal/query
            - pkg: github.com/spanseal/spanseal/internal/cli
        # Reading a span and assembling facts need no clock and no disk.
        pure:
          files: ["**/internal/{ingest,redact,fact,assemble}/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/engine
            - pkg: github.com/spanseal/spanseal/internal/state
            - pkg: github.com/spanseal/spanseal/internal/durable
        # The engine and its stores see only what has been stripped.
        engine:
          files: ["**/internal/{assemble,engine,state}/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/ingest
            - pkg: github.com/spanseal/spanseal/processor
        # What reads a ledger can neither write nor sign one. An auditor builds it without the Collector.
        readers:
          files: ["**/{record,keys,verify}/**", "**/internal/{query,bundle,blob}/**", "**/internal/ledger/*.go", "!**/record/recordtest/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/ledger/writer
            - pkg: github.com/spanseal/spanseal/internal/signer
            - pkg: github.com/spanseal/spanseal/internal/retention
            - pkg: go.opentelemetry.io/collector
        # The receiver only reads, so it can run under a reader's role.
        receiver:
          files: ["**/receiver/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/exporter
            - pkg: github.com/spanseal/spanseal/processor
            - pkg: github.com/spanseal/spanseal/internal/ledger/writer
            - pkg: github.com/spanseal/spanseal/internal/signer
            - pkg: github.com/spanseal/spanseal/internal/retention
        # Retention uses the writer, and not the other way round.
        writer:
          files: ["**/internal/ledger/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/retention
        # A blob store knows nothing of ledgers.
        blob:
          files: ["**/internal/blob/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/ledger
            - pkg: github.com/spanseal/spanseal/record
        # Only wiring picks an implementation, so a program links a cloud SDK only if it asks for one.
        wiring:
          files: ["**/internal/**", "**/{record,keys,verify}/*.go", "!**/internal/testutil/**", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/blob/s3
            - pkg: github.com/spanseal/spanseal/internal/signer/
            - pkg: github.com/spanseal/spanseal/internal/state/disk
            - pkg: github.com/spanseal/spanseal/internal/state/postgres
        # The product ships no scaffolding.
        testutil:
          files: ["$all", "!**/{internal/testutil,test,tools,examples}/**", "!**/*test/*.go", "!$test"]
          deny:
            - pkg: github.com/spanseal/spanseal/internal/testutil
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error, encoded-compare] # canonical JSON is compared byte for byte
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/spanseal/spanseal]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

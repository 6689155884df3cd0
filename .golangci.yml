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
        # An auditor builds and reads these without the Collector.
        verifier:
          files: ["**/record/**", "**/keys/**", "**/verify/**"]
          deny:
            - pkg: go.opentelemetry.io/collector
              desc: the public record, key and verifier packages stay free of the Collector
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

version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import table of docs/architecture.md.
    depguard:
      rules:
        proto:
          files: ["${base-path}/proto/**"]
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: the protocol stands alone
        sdk:
          list-mode: lax
          files: ["${base-path}/sdk/**", "!$test"]
          allow:
            - github.com/bucketline/bucketline/proto
            - github.com/bucketline/bucketline/sdk
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: the SDK imports only the protocol
        plugins:
          list-mode: lax
          files: ["${base-path}/plugins/**", "!$test"]
          allow:
            - github.com/bucketline/bucketline/sdk
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: a bundled plugin uses only what an outside one can
            - pkg: google.golang.org/grpc
              desc: the SDK hides gRPC
        host:
          list-mode: lax
          files: ["${base-path}/host/**", "!$test"]
          allow:
            - github.com/bucketline/bucketline/host
            - github.com/bucketline/bucketline/proto
            - github.com/bucketline/bucketline/sdk
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: the host reaches plugins only over gRPC
        stages:
          list-mode: lax
          files:
            - "${base-path}/host/{event,decode,action,batch,encode,wasm}/**"
            - "!$test"
          allow:
            - github.com/bucketline/bucketline/host/event
            - github.com/bucketline/bucketline/host/decode
            - github.com/bucketline/bucketline/host/encode
            - github.com/bucketline/bucketline/host/wasm
            - github.com/bucketline/bucketline/host/scratch
            - github.com/bucketline/bucketline/host/spawn
            - github.com/bucketline/bucketline/sdk/option
            - github.com/bucketline/bucketline/sdk/timestamp
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: a stage knows nothing of jobs, the ledger or plugins
            - pkg: github.com/nats-io
              desc: a stage knows nothing of NATS
            - pkg: google.golang.org/grpc
              desc: a stage knows nothing of gRPC
        wasm-examples:
          list-mode: lax
          files: ["${base-path}/wasm-examples/**", "!$test"]
          allow:
            - github.com/bucketline/bucketline/sdk/guest
          deny:
            - pkg: github.com/bucketline/bucketline/
              desc: a module uses only the guest SDK
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

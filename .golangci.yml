version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, exhaustive, forbidigo, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        # A folder imports only itself and the folders that its rule lists. docs/architecture.md has the order.
        base:
          list-mode: lax
          files: ["!$test", "**/internal/base/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base]
        files:
          list-mode: lax
          files: ["!$test", "**/internal/files/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base, paircheck/internal/files]
        evidence:
          list-mode: lax
          files: ["!$test", "**/internal/evidence/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence]
        sandbox:
          list-mode: lax
          files: ["!$test", "**/internal/sandbox/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base, paircheck/internal/sandbox]
        provider:
          list-mode: lax
          files: ["!$test", "**/internal/provider/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base, paircheck/internal/evidence, paircheck/internal/provider]
        agent:
          list-mode: lax
          files: ["!$test", "**/internal/agent/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/evidence, paircheck/internal/sandbox/supervisor, paircheck/internal/provider,
             paircheck/internal/agent]
        analysis:
          list-mode: lax
          files: ["!$test", "**/internal/analysis/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow: [paircheck/internal/base, paircheck/internal/evidence, paircheck/internal/analysis]
        report:
          list-mode: lax
          files: ["!$test", "**/internal/report/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence, paircheck/internal/agent,
             paircheck/internal/analysis, paircheck/internal/report]
        study:
          list-mode: lax
          files: ["!$test", "**/internal/study/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence, paircheck/internal/sandbox,
             paircheck/internal/provider, paircheck/internal/agent, paircheck/internal/study]
        run:
          list-mode: lax
          files: ["!$test", "**/internal/run/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence, paircheck/internal/sandbox,
             paircheck/internal/provider, paircheck/internal/agent, paircheck/internal/analysis, paircheck/internal/report,
             paircheck/internal/study, paircheck/internal/run]
        interop:
          list-mode: lax
          files: ["!$test", "**/internal/interop/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence, paircheck/internal/sandbox,
             paircheck/internal/provider, paircheck/internal/agent, paircheck/internal/analysis, paircheck/internal/report,
             paircheck/internal/study, paircheck/internal/run, paircheck/internal/interop]
        cli:
          list-mode: lax
          files: ["!$test", "**/internal/cli/**"]
          deny: [{pkg: paircheck/, desc: see the order of the folders}]
          allow:
            [paircheck/internal/base, paircheck/internal/files, paircheck/internal/evidence, paircheck/internal/sandbox,
             paircheck/internal/provider, paircheck/internal/agent, paircheck/internal/analysis, paircheck/internal/report,
             paircheck/internal/study, paircheck/internal/run, paircheck/internal/interop, paircheck/internal/cli]

        # The rules that decide numbers touch no file, network, clock or chance, so anyone can recompute a report.
        pure:
          list-mode: strict
          files:
            - "!$test"
            - "**/internal/{base,evidence,analysis}/**"
            - "**/internal/{report,report/board,provider/wire,provider/gate/judge}/*.go"
            - "!**/internal/{base/awake,base/paths,base/textfile,base/version,base/yamlfile,evidence/ledger}/*.go"
          allow:
            [bufio$, bytes$, cmp$, crypto/sha256$, embed$, encoding/base64$, encoding/csv$, encoding/hex$, errors$, fmt$, hash$,
             io$, iter$, maps$, math$, math/big$, math/bits$, net/netip$, net/url$, regexp$, slices$, sort$, strconv$, strings$, sync$, time$,
             text/tabwriter$, unicode,
             github.com/agnivade/levenshtein$, github.com/dustin/go-humanize, github.com/go-json-experiment/json,
             github.com/shopspring/decimal$, github.com/tidwall/sjson$, golang.org/x/text, gonum.org/v1/gonum,
             paircheck/internal/base, paircheck/internal/evidence, paircheck/internal/analysis,
             paircheck/internal/report$, paircheck/internal/provider/wire$]
          deny:
            - {pkg: paircheck/internal/base/awake, desc: it reads the clock}
            - {pkg: paircheck/internal/base/paths, desc: it touches files}
            - {pkg: paircheck/internal/base/textfile, desc: it touches files}
            - {pkg: paircheck/internal/base/yamlfile, desc: it touches files}
            - {pkg: paircheck/internal/base/version, desc: it differs between builds}
            - {pkg: paircheck/internal/evidence/ledger, desc: it touches files}

        attempt:
          files: ["!$test", "**/internal/run/attempt/*.go"]
          deny:
            - {pkg: paircheck/internal/evidence/ledger, desc: an attempt emits events to a sink}
            - {pkg: paircheck/internal/study, desc: an attempt knows only its spec}
            - {pkg: database/sql, desc: an attempt emits events to a sink}
        rehearsal:
          files: ["!$test", "**/internal/provider/rehearsal/*.go"]
          deny: [{pkg: paircheck/internal/provider/wire, desc: each must be a check on the other}]
        supervisor:
          files: ["!$test", "**/internal/sandbox/supervisor/*.go"]
          deny:
            - {pkg: paircheck/, desc: it must start before the costly packages are initialised}
            - {pkg: net$, desc: it must start before the costly packages are initialised}
            - {pkg: regexp, desc: it must start before the costly packages are initialised}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: pure packages have no clock}
        - {pattern: '^rapid\.(Check|MakeCheck)$', msg: testenv.Property seeds it}
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        text: no clock
        path-except: 'internal/((base|evidence|analysis)/.*|(report|report/board|provider/wire|provider/gate/judge)/[^/]*)$'
      - linters: [forbidigo]
        text: no clock
        path: internal/(base/awake|evidence/ledger)/
      - linters: [forbidigo]
        path: test/testenv/property.go
      # A name that says it all needs no comment.
      - linters: [revive]
        text: '^exported: exported .* should have comment'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

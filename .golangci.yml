version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules: [recognise]
    # Imports point one way: cmd → state → dedup → sink → scan. watch stands alone.
    depguard:
      rules:
        watch:
          files: ["${base-path}/watch/**"]
          deny:
            - { pkg: memsync/scan, desc: watch knows nothing of notes }
            - { pkg: memsync/sink, desc: watch knows nothing of notes }
            - { pkg: memsync/dedup, desc: watch knows nothing of notes }
            - { pkg: memsync/state, desc: watch knows nothing of notes }
        scan:
          files: ["${base-path}/scan/**", "!$test"]
          deny:
            - { pkg: memsync/sink, desc: scan never writes }
            - { pkg: memsync/dedup, desc: imports point one way }
            - { pkg: memsync/state, desc: imports point one way }
            - { pkg: memsync/watch, desc: imports point one way }
        sink:
          files: ["${base-path}/sink/**"]
          deny:
            - { pkg: memsync/dedup, desc: a sink reads only its destination }
            - { pkg: memsync/state, desc: a sink reads only its destination }
            - { pkg: memsync/watch, desc: imports point one way }
        dedup:
          files: ["${base-path}/dedup/**", "!$test"]
          deny:
            - { pkg: memsync/state, desc: dedup does no I/O }
            - { pkg: memsync/sink/, desc: dedup knows no one sink }
            - { pkg: memsync/watch, desc: imports point one way }
            - { pkg: os, desc: dedup does no I/O }
        state:
          files: ["${base-path}/state/**"]
          deny:
            - { pkg: memsync/watch, desc: imports point one way }
        sql:
          files: ["$all", "!${base-path}/sink/store/**", "!**/agenttest/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: all SQL is in sink/store }
  exclusions:
    rules:
      # Closing what was only read, or removing a leftover, has no result to act on.
      - linters: [errcheck]
        source: '^\s*defer .*(\.[cC]lose|os\.Remove(All)?)\(.*\)( //.*)?$'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [memsync]

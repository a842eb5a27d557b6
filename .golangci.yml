version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/internal/testkit/lint/rules.go
          failOn: all
    lll:
      line-length: 140
      tab-width: 4
  exclusions:
    rules:
      # An operation's function has its receiver first, as a method expression does.
      - path: internal/operator/control/
        text: context-as-argument
    presets:
      - comments
      - std-error-handling
formatters:
  enable:
    - gofmt

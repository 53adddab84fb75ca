version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # It has checked the error that it returns.
      exclude-functions: ["(*ambit/internal/connect/connecttest.Rig).Fails"]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors here are whole sentences that tell a person or a model what to do next.
      checks: [all, -ST1005]
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: ambit
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

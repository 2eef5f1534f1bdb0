version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable:
    - errorlint
    - unconvert
    - unparam
    - wastedassign
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

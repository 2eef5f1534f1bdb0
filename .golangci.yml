version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert
    - unparam
    - wastedassign
  settings:
    misspell:
      ignore-rules:
        - payed # The API says "api key not payed".
        - sinse # Tests mistype --since on purpose.
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

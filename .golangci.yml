version: "2"
run:
  build-tags: [exports]
  allow-parallel-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, lll, misspell, nilerr, revive, unconvert, unparam,
    wastedassign]
  settings:
    # The order of imports. Each rule keeps a folder from those that come before it; tests may import anything.
    depguard:
      rules:
        below-runtime:
          files: ["!$test", "**/{proto,monitoring}/**", "**/internal/**", "!**/{runtime,cmd,fuzztest}/**"]
          deny: [{pkg: libtfgo/runtime}]
        observe:
          files: ["!$test", "**/runtime/base/**"]
          deny: [{pkg: libtfgo/runtime/observe/}]
        compute:
          files: ["!$test", "**/runtime/{base,observe}/**"]
          deny: [{pkg: libtfgo/runtime/compute/}]
        state:
          files: ["!$test", "**/runtime/{base,observe,compute}/**"]
          deny: [{pkg: libtfgo/runtime/state/}]
        op:
          files: ["!$test", "**/runtime/{base,observe,compute,state}/**"]
          deny: [{pkg: libtfgo/runtime/op/}, {pkg: libtfgo/runtime/op$}]
        xla:
          files: ["!$test", "**/runtime/{base,observe,compute,state,op}/**"]
          deny: [{pkg: libtfgo/runtime/xla/}]
        kernels:
          files: ["!$test", "**/runtime/{base,observe,compute,state,op,xla}/**"]
          deny: [{pkg: libtfgo/runtime/kernels/}]
        graph:
          files: ["!$test", "**/runtime/{base,observe,compute,state,op,xla,kernels}/**"]
          deny: [{pkg: libtfgo/runtime/graph/}, {pkg: libtfgo/runtime/graph$}]
        run:
          files: ["!$test", "**/runtime/{base,observe,compute,state,op,xla,kernels,graph}/**"]
          deny: [{pkg: libtfgo/runtime/run/}]
        cluster:
          files: ["!$test", "**/runtime/{base,observe,compute,state,op,xla,kernels,graph,run}/**"]
          deny: [{pkg: libtfgo/runtime/cluster/}]
        capi:
          files: ["$all", "!**/capi/**", "!**/cmd/tfgo/ops_linked.go"]
          deny: [{pkg: libtfgo/capi}]
    lll:
      line-length: 120
      tab-width: 1
    misspell:
      ignore-rules: [cancelled, cancelling]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
        - name: unused-parameter
        - name: error-strings
        - name: receiver-naming
    staticcheck:
      dot-import-whitelist: [libtfgo/runtime/op/optest, github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand, github.com/mmcloughlin/avo/reg]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # The body of an export has the name of its C function, and the header documents it.
      - path: ^capi/
        linters: [revive, staticcheck]
        text: "exported:|ST1003"
      # These conversions round a product, so that the compiler does not fuse it with a sum.
      - path: ^runtime/compute/prim/epilogue\.go$
        linters: [unconvert]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [libtfgo]

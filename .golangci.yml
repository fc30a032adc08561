version: "2"
run:
  build-tags: [exports]
  allow-parallel-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, revive, unconvert, unparam, wastedassign]
  settings:
    # The order of imports. Each rule keeps a layer from the packages below it; tests may import anything.
    depguard:
      rules:
        monitoring:
          files: ["!$test", "**/proto/**", "**/internal/{environ,guard,limits,shard,warn}/**"]
          deny: [{pkg: libtfgo/monitoring}]
        runtime:
          files: ["!$test", "**/{proto,monitoring}/**", "**/internal/{environ,guard,limits,shard,warn}/**"]
          deny: [{pkg: libtfgo/runtime}]
        profiler:
          files: ["!$test", "**/runtime/{status,buffer,tensor,cancel,parallel,fileio}/**"]
          deny: [{pkg: libtfgo/runtime/profiler}, {pkg: libtfgo/runtime/stats}, {pkg: libtfgo/runtime/telemetry}]
        simd:
          files: ["!$test", "**/runtime/{status,buffer,tensor,cancel,parallel,fileio,profiler,stats,telemetry}/**"]
          deny: [{pkg: libtfgo/runtime/simd}]
        prim:
          files: ["!$test", "**/runtime/{status,buffer,tensor,cancel,parallel,fileio,profiler,stats,telemetry,simd}/**"]
          deny: [{pkg: libtfgo/runtime/prim}]
        fuse:
          files: ["!$test", "**/runtime/{status,buffer,tensor,cancel,parallel,fileio,profiler,stats,telemetry,simd,prim}/**"]
          deny: [{pkg: libtfgo/runtime/fuse}, {pkg: libtfgo/runtime/plan}]
        device:
          files: ["!$test", "**/runtime/{status,buffer,tensor,cancel,parallel,fileio,profiler,stats,telemetry,simd,prim,fuse,plan}/**"]
          deny: [{pkg: libtfgo/runtime/device}, {pkg: libtfgo/runtime/resource}, {pkg: libtfgo/runtime/rendezvous}]
        collective:
          files: ["!$test", "**/runtime/**", "!**/runtime/{collective,op,weights,graph,optimize,exec,checkpoint,xla,kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/collective}]
        op:
          files: ["!$test", "**/runtime/**", "!**/runtime/{op,weights,graph,optimize,exec,checkpoint,xla,kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/op}]
        graph:
          files: ["!$test", "**/runtime/**", "!**/runtime/{graph,optimize,exec,checkpoint,xla,kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/graph}, {pkg: libtfgo/runtime/optimize}, {pkg: libtfgo/runtime/exec}]
        checkpoint:
          files: ["!$test", "**/runtime/**", "!**/runtime/{checkpoint,xla,kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/checkpoint}]
        xla:
          files: ["!$test", "**/runtime/**", "!**/runtime/{xla,kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/xla}]
        kernels:
          files: ["!$test", "**/runtime/**", "!**/runtime/{kernels,grad,eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/kernels}, {pkg: libtfgo/runtime/grad}]
        eager:
          files: ["!$test", "**/runtime/**", "!**/runtime/{eager,session,savedmodel,cluster}/**"]
          deny: [{pkg: libtfgo/runtime/eager}, {pkg: libtfgo/runtime/session}, {pkg: libtfgo/runtime/savedmodel}]
        cluster:
          files: ["!$test", "**/runtime/**", "!**/runtime/cluster/**"]
          deny: [{pkg: libtfgo/runtime/cluster}]
        capi:
          files: ["$all", "!**/capi/**"]
          deny: [{pkg: libtfgo/capi}]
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
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [libtfgo]

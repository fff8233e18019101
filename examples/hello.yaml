# A first flow. It needs no network and no Node:
#
#   stepwell run examples/hello.yaml
steps:
  - script:
      path: scripts/greet.mjs
      input: { name: world }
  - script:
      path: scripts/measure.ts
      input: { text: "{{output:greeting}}" }
  - assert: { value: "{{output:words}}", equals: 2 }
  - echo: "{{output:greeting}} ({{output:words}} words, {{output:letters}} letters)"

# Seeds an order, pays for it, writes its receipt on Node, and deletes the order whatever happens:
#
#   node examples/shop/server.mjs &
#   SHOP_HOST=127.0.0.1:3000 stepwell run examples/shop/checkout.yaml
executionPrerequisite: the shop is open (node examples/shop/server.mjs)
steps:
  - script:
      path: scripts/seed-order.mjs
      input: { items: [{ sku: mug, qty: 2 }, { sku: tea, qty: 1 }] }
      env: &env { SHOP_URL: "http://{{env:SHOP_HOST}}" }
      allow: &allow { net: ["{{env:SHOP_HOST}}"] }
  - assert: { value: "{{output:order.total}}", equals: 39.5 }

  - when: { value: "{{output:order.paid}}", equals: false }
    steps:
      - script: { path: scripts/pay.mjs, input: { id: "{{output:order.id}}" }, env: *env, allow: *allow }
  - assert: { value: "{{output:order.paid}}", equals: true }

  # This script starts a program, which the sandbox never allows.
  - script:
      path: scripts/receipt.mjs
      backend: node
      input: { order: "{{output:order}}" }
  - echo: "{{output:receipt}}"

cleanup:
  - script: { path: scripts/drop-order.mjs, input: { id: "{{output:order.id}}" }, env: *env, allow: *allow }

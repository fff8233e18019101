# A small suite for a shop. This flow buys something, waits for it to ship, and deletes the order whatever happens:
#
#   node examples/shop/server.mjs &
#   export STEPWELL_SECRET_SHOP_PASSWORD=open-sesame
#   stepwell run examples/shop --junit report.xml
name: Checkout
tags: [smoke]
executionPrerequisite: the shop is open (node examples/shop/server.mjs)
defaults:
  env: { SHOP_URL: "http://{{env:SHOP_HOST:-127.0.0.1:3000}}" }
  allow: { net: ["{{env:SHOP_HOST:-127.0.0.1:3000}}"] }
x-order: &order { token: "{{output:ada.token}}", id: "{{output:order.id}}" }

steps:
  - { name: Log in, run: login, input: { user: ada }, as: ada }
  - name: Place an order
    script:
      path: scripts/seed-order.mjs
      input: { token: "{{output:ada.token}}", items: [{ sku: mug, qty: 2 }, { sku: tea, qty: 1 }] }
  - { name: The total is right, assert: { value: "{{output:order.total}}", equals: 39.5 } }
  - { name: Pay, script: { path: scripts/pay.mjs, input: *order } }

  - name: Wait for it to ship
    retry: { times: 20, every: 100 }
    steps:
      - { name: Look it up, script: { path: scripts/look-up.mjs, input: *order } }
      - { name: It has shipped, assert: { value: "{{output:found.order.status}}", equals: shipped } }

  # This script starts a program, which the sandbox never allows.
  - name: Print the receipt
    script: { path: scripts/receipt.mjs, backend: node, input: { order: "{{output:order}}" } }
  - echo: "{{output:receipt}}"

cleanup:
  - { name: Delete the order, script: { path: scripts/drop-order.mjs, input: *order } }

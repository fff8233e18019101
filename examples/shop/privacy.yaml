name: Privacy
defaults:
  env: { SHOP_URL: "http://{{env:SHOP_HOST:-127.0.0.1:3000}}" }
  allow: { net: ["{{env:SHOP_HOST:-127.0.0.1:3000}}"] }
steps:
  - { name: Log in as Ada, run: login, input: { user: ada }, as: ada }
  - { name: Log in as Bob, run: login, input: { user: bob }, as: bob }
  - name: Ada orders
    script: { path: scripts/seed-order.mjs, input: { token: "{{output:ada.token}}", items: [{ sku: tea, qty: 1 }] } }
  - name: Bob asks for her order
    script: { path: scripts/look-up.mjs, input: { token: "{{output:bob.token}}", id: "{{output:order.id}}" } }
  - { name: He is refused, assert: { value: "{{output:found.status}}", equals: 403 } }
cleanup:
  - name: Delete the order
    script: { path: scripts/drop-order.mjs, input: { token: "{{output:ada.token}}", id: "{{output:order.id}}" } }

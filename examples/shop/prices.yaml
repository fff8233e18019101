name: Prices
defaults:
  env: { SHOP_URL: "http://{{env:SHOP_HOST:-127.0.0.1:3000}}" }
  allow: { net: ["{{env:SHOP_HOST:-127.0.0.1:3000}}"] }
steps:
  - name: "{{item:qty}} of {{item:sku}}"
    each: { file: prices.csv }
    jobs: 3
    steps:
      - script:
          input: { sku: "{{item:sku}}", qty: "{{item:qty}}" }
          code: output = await (await fetch(`${process.env.SHOP_URL}/quote?${new URLSearchParams(input)}`)).json();
      - assert: { value: "{{output:total}}", equals: "{{item:total}}" }

# It needs an input, so a run of the folder leaves it to the flows that use it.
defaults:
  env: { SHOP_URL: "http://{{env:SHOP_HOST:-127.0.0.1:3000}}" }
  allow: { net: ["{{env:SHOP_HOST:-127.0.0.1:3000}}"] }
steps:
  - name: Get a token
    script:
      input: { user: "{{input:user}}", password: "{{secret:SHOP_PASSWORD}}" }
      code: |
        const reply = await fetch(`${process.env.SHOP_URL}/sessions`, { method: "POST", body: JSON.stringify(input) });
        if (!reply.ok) throw new Error(`${input.user} could not log in`);
        output.token = mask((await reply.json()).token);

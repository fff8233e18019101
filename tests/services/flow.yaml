# Run by scripts/test-services, which starts the servers. Each script checks its own results.
steps:
  - script:
      path: postgres.mjs
      timeout: 120000
      env: { PORT: "{{env:PG_PORT}}", PASSWORD: "{{secret:PASSWORD}}" }
      allow: { connect: ["127.0.0.1:{{env:PG_PORT}}"], read: [authority.pem, client.pem, key.pem] }
  - script:
      path: redis.mjs
      timeout: 120000
      env: { PORT: "{{env:REDIS_PORT}}", PASSWORD: "{{secret:PASSWORD}}" }
      allow: { connect: ["127.0.0.1:{{env:REDIS_PORT}}"], read: [authority.pem, client.pem, key.pem] }
  - script:
      path: web-sockets.mjs
      timeout: 120000
      env: { PORT: "{{env:WS_PORT}}", NODE_EXTRA_CA_CERTS: authority.pem }
      allow: { net: ["127.0.0.1:{{env:WS_PORT}}"] }

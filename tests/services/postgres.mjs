import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import pg from "pg";

const [ca, cert, key] = ["authority.pem", "client.pem", "key.pem"].map((name) =>
  readFileSync(name),
);
const plain = {
  host: "127.0.0.1",
  port: Number(process.env.PORT),
  database: "postgres",
  user: "shop",
};
const secured = {
  ...plain,
  password: process.env.PASSWORD,
  ssl: { ca },
  enableChannelBinding: true,
};

async function one(options, text) {
  const client = new pg.Client(options);
  await client.connect();
  return client
    .query(text)
    .then(({ rows }) => rows[0])
    .finally(() => client.end());
}

const SESSION = "select current_user as who, ssl from pg_stat_ssl where pid = pg_backend_pid()";
assert.deepEqual(await one(secured, SESSION), { who: "shop", ssl: true });
assert.deepEqual(await one({ ...secured, ssl: false }, SESSION), { who: "shop", ssl: false });
await assert.rejects(one({ ...secured, password: "wrong" }, SESSION), { code: "28P01" });
await assert.rejects(one({ ...secured, ssl: true }, SESSION), {
  code: "SELF_SIGNED_CERT_IN_CHAIN",
});

const pool = new pg.Pool({ ...secured, max: 4 });
await pool.query(
  "drop table if exists orders; drop role if exists client; create role client login",
);
assert.deepEqual(await one({ ...plain, user: "client", ssl: { ca, cert, key } }, SESSION), {
  who: "client",
  ssl: true,
});

await pool.query(
  "create table orders (id int primary key, note text, detail jsonb, scan bytea, at timestamptz)",
);
const order = (id) => [
  id,
  `żółw ${id}`,
  { id },
  Buffer.alloc(id === 0 ? 3 << 20 : 8, id + 1),
  new Date(id * 1000),
];
await Promise.all(
  Array.from({ length: 50 }, (_, id) =>
    pool.query("insert into orders values ($1, $2, $3, $4, $5)", order(id)),
  ),
);
const { rows } = await pool.query({ text: "select * from orders order by id", rowMode: "array" });
assert.deepEqual(
  rows,
  Array.from({ length: 50 }, (_, id) => order(id)),
);

const client = await pool.connect();
await client.query("begin; delete from orders");
await client.query("rollback");
await assert.rejects(client.query("insert into orders (id) values (7)"), { code: "23505" });
await client.query("listen paid");
const [[{ payload }]] = await Promise.all([
  once(client, "notification"),
  pool.query("notify paid, '7'"),
]);
assert.equal(payload, "7");
client.release();
await pool.end();

import axios from "axios";
import got from "got";
import nodeFetch from "node-fetch";
import superagent from "superagent";
import { main, record } from "./probe.mjs";

const echo = `${main}/echo`;
const zipped = `${main}/text?is=żółw&encode=gzip&drip&header=content-type:text/plain`;
const moved = `${main}/text?status=302&header=location:/text?is=there`;
const [missing, stalled, refusing] = [
  `${main}/text?status=404`,
  `${main}/stall`,
  `http://${input.REFUSING}/`,
];
const data = (reply) => reply.data;
const text = (reply) => reply.text();
const code = (error) => [error.name, error.code];
const unbounded = (value) => JSON.stringify(value).replace(/--+[\w-]+/g, "--");

await record({
  axios: () => axios.post(echo, { a: 1 }, { auth: { username: "u", password: "p" } }).then(data),
  axiosZipped: () => axios.get(zipped).then(data),
  axiosMoved: () => axios.get(moved).then(data),
  axiosForm: () =>
    axios
      .postForm(echo, { a: "1", file: Buffer.from("x") })
      .then(data)
      .then(unbounded),
  axiosOverFetch: () => axios.put(echo, "a", { adapter: "fetch" }).then(data),
  axiosMissing: () => axios.get(missing),
  axiosStalled: () => axios.get(stalled, { timeout: 20 }),
  axiosRefused: () => axios.get(refusing),
  axiosAborted: () => axios.get(stalled, { signal: AbortSignal.timeout(20) }).catch(code),

  got: () => got.post(echo, { json: { a: 1 }, headers: { "accept-encoding": "gzip" } }).json(),
  gotZipped: () => got(zipped).text(),
  gotMoved: () => got(moved).text(),
  gotStream: async () => (await got.stream(`${main}/text?is=ab`).toArray()).join(""),
  gotMissing: () => got(missing).catch(code),
  gotStalled: () => got(stalled, { timeout: { response: 20 }, retry: { limit: 0 } }),
  gotRefused: () => got(refusing, { retry: { limit: 0 } }),

  nodeFetch: () => nodeFetch(echo, { method: "POST", body: "a" }).then(text),
  nodeFetchZipped: () => nodeFetch(zipped).then(text),
  nodeFetchMoved: () => nodeFetch(moved).then(text),
  nodeFetchRefused: () => nodeFetch(refusing),
  nodeFetchAborted: () => nodeFetch(stalled, { signal: AbortSignal.timeout(20) }),

  superagent: async () => (await superagent.post(echo).send({ a: 1 })).text,
  superagentZipped: async () => (await superagent.get(zipped)).text,
  superagentMoved: async () => (await superagent.get(moved)).text,
  superagentForm: async () =>
    unbounded((await superagent.post(echo).attach("f", Buffer.from("x"), "f.txt")).text),
  superagentMissing: () => superagent.get(missing),
  superagentStalled: () => superagent.get(stalled).timeout(20),
});

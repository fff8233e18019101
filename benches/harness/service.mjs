// `stepwell serve`, and a client light enough to share two cores with it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";

/**
 * Calls `use` with the running service, and stops the service afterwards.
 * @param {Project} project
 * @param {object} limits
 * @param {(service: Service) => Promise<any>} use
 * @param {{ allow?: object, env?: Variables }} [more] what the policy admits, and the server's variables
 */
export async function withService(project, limits, use, { allow, env } = {}) {
  const policy = project.write(
    "policy.yaml",
    JSON.stringify({ backends: ["sandbox", "node"], scripts: limits, allow }),
  );
  const args = ["serve", "--listen", "127.0.0.1:0", "--policy", policy];
  const server = spawn(project.binary, args, {
    ...project.options(env),
    stdio: ["ignore", "pipe", "pipe"],
  });
  let complaint = "";
  server.stderr.on("data", (text) => {
    complaint = (complaint + text).slice(-2000);
  });
  const closed = once(server, "close");
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), closed]);
    if (typeof line !== "string") throw new Error(`stepwell serve did not start: ${complaint}`);
    const url = new URL(line);
    return await use({ pid: Number(server.pid), connect: () => new Connection(url) });
  } finally {
    server.kill();
    await closed;
  }
}

/** One kept-alive connection, with one request at a time. */
class Connection {
  #host;
  #socket;
  #received = "";
  /** @type {{ resolve(answer: { status: number, step: Step }): void, reject(error: Error): void } | undefined} */
  #waiting;

  /** @param {URL} url */
  constructor(url) {
    this.#host = url.host;
    this.#socket = connect({
      host: url.hostname,
      port: Number(url.port),
      noDelay: true,
    }).setEncoding("latin1");
    this.#socket.on("data", (text) => this.#take(`${text}`));
    this.#socket.on("error", (error) => this.#waiting?.reject(error));
    this.#socket.on("close", () =>
      this.#waiting?.reject(new Error("the service closed a connection")),
    );
  }

  /** Posts to `/v1/execute`, and gives the HTTP status and the report's one step. @param {object} request */
  execute(request) {
    const body = JSON.stringify(request);
    const headers = `host: ${this.#host}\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
    this.#socket.write(`POST /v1/execute HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  close() {
    this.#waiting = undefined;
    this.#socket.destroy();
  }

  /** @param {string} text */
  #take(text) {
    this.#received += text;
    const start = this.#received.indexOf("\r\n\r\n") + 4;
    if (start < 4) return;
    const length = Number(this.#received.slice(0, start).match(/content-length: (\d+)/i)?.[1]);
    if (this.#received.length < start + length) return;
    const status = Number(this.#received.slice(9, 12));
    const document = JSON.parse(this.#received.slice(start));
    this.#received = "";
    this.#waiting?.resolve({ status, step: document.steps?.[0] ?? document });
  }
}

/**
 * Runs `work` on each of `count` connections at once.
 * @param {Service} service
 * @param {number} count
 * @param {(client: ServiceClient) => Promise<any>} work
 */
export function onConnections(service, count, work) {
  const one = async () => {
    const connection = service.connect();
    try {
      return await work(connection);
    } finally {
      connection.close();
    }
  };
  return Promise.all(Array.from({ length: count }, one));
}

// Splitting a stream into lines. There is no line editing, since a step has no terminal.

import { unsupported } from "../../core/unsupported.js";
import { EventEmitter } from "../../node/events.js";
import stringDecoder from "../../node/string_decoder.js";
import {
  AbortError,
  coded,
  invalidArgValue,
  validateAbortSignal,
  validateString,
} from "../errors.js";
import { addAbortListener, iterate } from "../events/waiting.js";

const LINE_END = /\r\n|[\n\r\u2028\u2029]/;
const RARE_LINE_ENDS = ["\r", "\u2028", "\u2029"];
const LEAST_CRLF_DELAY = 100;
const LINES_READ_AHEAD = 1024;

export class LineReader extends EventEmitter {
  #decoder = new stringDecoder.StringDecoder("utf8");
  #partial = "";
  #returnAt = -Infinity;
  #prompt;
  /** @type {{ answer(line: string): void, promptBefore: string } | undefined} */
  #question;
  /** @type {AsyncIterableIterator<string> | undefined} */
  #lines;
  /** @type {boolean | undefined} */
  paused;
  /** @type {boolean | undefined} */
  closed;

  /** @param {any} source options, or the input stream followed by output, completer and terminal @param {any[]} rest */
  constructor(source, ...rest) {
    super();
    const options = source?.input
      ? source
      : { input: source, output: rest[0], completer: rest[1], terminal: rest[2] };
    const { input, output, completer, signal, prompt = "> " } = options;
    validateAbortSignal(signal, "options.signal");
    if (completer !== undefined && typeof completer !== "function")
      throw invalidArgValue("completer", completer);
    if (options.terminal ?? output?.isTTY) throw unsupported("readline on a terminal");
    this.input = input;
    this.output = output;
    this.terminal = false;
    this.line = "";
    this.crlfDelay = Math.max(LEAST_CRLF_DELAY, options.crlfDelay || 0);
    this.#prompt = prompt;

    const listeners = Object.entries({
      error: (/** @type {unknown} */ error) => this.emit("error", error),
      data: (/** @type {Buffer | string} */ chunk) => this.#take(chunk),
      end: () => {
        if (this.#partial !== "") this.emit("line", this.#partial);
        this.close();
      },
    });
    for (const [name, listener] of listeners) input.on(name, listener);
    this.once("close", () => {
      for (const [name, listener] of listeners) input.removeListener(name, listener);
    });
    if (signal) this.once("close", addAbortListener(signal, () => this.close())[Symbol.dispose]);
    input.resume();
  }

  /** @param {Buffer | string} chunk */
  #take(chunk) {
    let text = this.#decoder.write(/** @type {Buffer} */ (chunk));
    if (text === "") return;
    if (text[0] === "\n" && this.#returnAt > 0 && Date.now() - this.#returnAt <= this.crlfDelay)
      text = text.slice(1);
    this.#returnAt = text.endsWith("\r") ? Date.now() : 0;
    const lines = RARE_LINE_ENDS.some((end) => text.includes(end))
      ? text.split(LINE_END)
      : text.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    for (const line of lines) {
      const answer = this.#endQuestion();
      if (answer) answer(line);
      else this.emit("line", line);
    }
  }

  #checkOpen() {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
  }

  #endQuestion() {
    const question = this.#question;
    this.#question = undefined;
    if (question) this.#prompt = question.promptBefore;
    return question?.answer;
  }

  /**
   * What both kinds of `question` do.
   * @param {LineReader} reader @param {string} query @param {AbortSignal | undefined} signal
   * @param {(line: string) => void} answer @param {(error: Error) => void} [onAbort]
   */
  static ask(reader, query, signal, answer, onAbort) {
    validateAbortSignal(signal, "options.signal");
    const abort = () => onAbort?.(new AbortError(undefined, { cause: signal?.reason }));
    if (signal?.aborted) return abort();
    reader.#checkOpen();
    if (!reader.#question) {
      const cancel = () => {
        if (reader.#endQuestion()) reader.output?.write("\r\n");
        abort();
      };
      const listening = signal && addAbortListener(signal, cancel);
      reader.#question = {
        promptBefore: reader.#prompt,
        answer(line) {
          listening?.[Symbol.dispose]();
          answer(line);
        },
      };
      reader.#prompt = query;
    }
    reader.prompt();
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    this.resume();
    validateString(this.#prompt, "stringToWrite");
    this.output?.write(this.#prompt);
  }

  /** @param {Buffer | string} [text] */
  write(text) {
    this.resume();
    if (text !== undefined) this.#take(text);
  }

  pause() {
    this.#checkOpen();
    if (this.paused) return undefined;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume() {
    this.#checkOpen();
    if (!this.paused) return undefined;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit("close");
  }

  clearLine() {
    throw unsupported("readline's clearLine method");
  }

  getCursorPos() {
    throw unsupported("readline's getCursorPos method");
  }

  get columns() {
    return this.output?.columns || Infinity;
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    this.#lines ??= iterate(
      this,
      "line",
      { close: ["close"], highWaterMark: LINES_READ_AHEAD },
      ([line]) => line,
    );
    return this.#lines;
  }
}

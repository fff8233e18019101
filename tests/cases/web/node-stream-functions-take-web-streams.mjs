import { addAbortSignal, isErrored, isReadable, Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { rejected } from "./try.mjs";
const whole = ReadableStream.from([1]),
  done = finished(whole),
  stop = new AbortController();
const before = [isReadable(whole), Readable.isDisturbed(whole)];
await whole.pipeTo(new WritableStream());
const cut = addAbortSignal(stop.signal, new ReadableStream());
stop.abort();
output.r = [before, await rejected(done), Readable.isDisturbed(whole), await rejected(finished(cut)), isErrored(cut)];

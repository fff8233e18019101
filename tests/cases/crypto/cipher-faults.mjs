import { createCipheriv, createDecipheriv } from "node:crypto";
import { fault } from "./fixtures.mjs";
const of = (length) => Buffer.alloc(length, 1),
  gcm = (options) => createDecipheriv("aes-128-gcm", of(16), of(12), options);
const open = (length, padded = true) => {
  const decipher = createDecipheriv("aes-128-cbc", of(16), of(16)).setAutoPadding(padded);
  decipher.update(of(length));
  decipher.final();
};
const done = createCipheriv("aes-128-ctr", of(16), of(16));
done.final();
output.r = [
  () => createCipheriv("nope", of(16), of(16)),
  () => createCipheriv("aes-256-cbc", of(16), of(16)),
  () => createCipheriv("aes-128-cbc", of(16), of(12)),
  () => createCipheriv("aes-128-cbc", of(16)),
  () => open(16),
  () => open(15),
  () => open(0),
  () => open(17, false),
  () => open(16, false),
  () => gcm().final(),
  () => gcm().setAuthTag(of(16)).final(),
  () => gcm().setAuthTag(of(5)),
  () => gcm({ authTagLength: 16 }).setAuthTag(of(12)),
  () => createCipheriv("aes-128-gcm", of(16), of(12)).getAuthTag(),
  () => done.final(),
  () => done.update("a"),
].map(fault);

import { execFileSync } from "node:child_process";

const { id, total } = input.order;
const till = execFileSync("uname", ["-s"], { encoding: "utf8" }).trim();
output.receipt = `${id}: ${total.toFixed(2)} paid at a ${till} till`;

import { win32 } from "node:path";

const here = process.cwd().replaceAll("/", "\\");
output.resolved = [win32.resolve() === here, win32.resolve("a") === `${here}\\a`, win32.resolve("C:\\a", "..\\b")];
output.devices = [win32.normalize("CON:../a"), win32.join("./C:/x")];

import { readFileSync } from "node:fs";
import validate from "har-validator";

await validate.har(JSON.parse(readFileSync(process.argv[2], "utf8")));

// What an agent's harness does with code mode. The code that a model would write is given here as
// text.
//
//   npm install && node agent.mjs [PATH OF stepwell]

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "agent", version: "1.0.0" });
await client.connect(
  new StdioClientTransport({
    command: process.argv[2] ?? "stepwell",
    args: ["mcp", "--code-mode", "--policy", "policy.yaml"],
    env: process.env,
  }),
);

const described = await client.callTool({
  name: "describe-tools",
  arguments: { query: "read_text_file" },
});
console.log(described.content[0].text);

// The notes never pass through the model: only what the code returns does.
const code = `
  const listing = await tools.fs.list_directory({ path: "." });
  const names: string[] = listing.content.split("\\n").map((line: string) => line.replace("[FILE] ", ""));
  const notes = await Promise.all(names.map((path) => tools.fs.read_text_file({ path })));
  return notes.flatMap((note) => note.content.match(/(?<=TODO ).+/g) ?? []);`;
const ran = await client.callTool({ name: "run-script", arguments: { code } });
console.log(JSON.stringify(ran.structuredContent));
await client.close();

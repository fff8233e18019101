import { GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import axios from "axios";
import OpenAI from "openai";

const { BASE, KEY } = process.env;

const openai = new OpenAI({ baseURL: `${BASE}/v1`, apiKey: KEY });
const messages = [{ role: "user", content: "Hi" }];
output.said = "";
for await (const { choices } of await openai.chat.completions.create({
  model: "m",
  messages,
  stream: true,
})) {
  output.said += choices[0].delta.content;
}

output.axios = (
  await axios.post(`${BASE}/zipped`, { key: KEY }, { headers: { "x-api-key": KEY }, proxy: false })
).data;

const credentials = { accessKeyId: "id", secretAccessKey: KEY };
const s3 = new S3Client({ endpoint: BASE, region: "eu-west-1", forcePathStyle: true, credentials });
const get = (Key) => s3.send(new GetObjectCommand({ Bucket: "shop", Key }));
await s3.send(new PutObjectCommand({ Bucket: "shop", Key: "a b.txt", Body: "żółw" }));
output.object = await (await get("a b.txt")).Body.transformToString();
output.missing = await get("none").catch((error) => error.name);
s3.destroy();

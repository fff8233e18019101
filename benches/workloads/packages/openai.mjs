import OpenAI from "openai";

const client = new OpenAI({ apiKey: "k", baseURL: "http://127.0.0.1:1" });
output.create = typeof client.chat.completions.create;

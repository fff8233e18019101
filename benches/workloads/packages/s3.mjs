import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";

const client = new S3Client({
  region: "x",
  credentials: { accessKeyId: "a", secretAccessKey: "b" },
});
output.send = typeof client.send;
output.key = new PutObjectCommand({ Bucket: "b", Key: "k" }).input.Key;

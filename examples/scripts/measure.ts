// TypeScript runs as it is, on both backends.
const { text } = input as { text: string };
const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;

output.words = count(/\S+/g);
output.letters = count(/\p{Letter}/gu);

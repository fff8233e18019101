// A script reads `input` and fills `output`. What it prints is shown under its step.
console.log("greeting", input.name);
output.greeting = `Hello, ${input.name}!`;

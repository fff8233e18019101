const LINES = 50_000;
for (let n = 0; n < LINES; n++)
  console.log(`order ${n} was packed, weighed and labelled, and left the store by van`);
output.lines = LINES;

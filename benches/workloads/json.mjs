output.rows = input.rows.map((row) => ({
  ...row,
  name: row.name.toUpperCase(),
  price: row.price + 1,
}));

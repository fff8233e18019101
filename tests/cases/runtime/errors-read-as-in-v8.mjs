const message = (f) => {
  try {
    f();
  } catch (e) {
    return `${e.name}: ${e.message}`;
  }
};
const order = { items: [] };
output.r = [
  () => order.user.id,
  () => {
    order.user.id = 1;
  },
  () => order.items.sum(1, order.n),
  () => order(),
  () => late,
  () => new Array(-1),
  () => new Date(NaN).toISOString(),
  () => JSON.stringify(1n),
].map(message);
const late = 1;

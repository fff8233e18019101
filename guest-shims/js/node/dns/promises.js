// `node:dns/promises`. The loader fills it with stubs.

export default {};

// `node:constants`. Its values are those of the reference Node, which the loader fills in.

export default {};

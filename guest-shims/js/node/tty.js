// `node:tty`. A step's streams are never terminals, on either backend.

export default { isatty: () => false };

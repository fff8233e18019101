// What HTTP allows in the head of a message.

/** A method, or a header's name. */
export const TOKEN = /^[\^_`a-zA-Z\-0-9!#$%&'*+.|~]+$/;

/** A character that may not be in a header's value or a status text. */
export const NOT_FIELD_TEXT = /[^\t\x20-\x7e\x80-\xff]/;

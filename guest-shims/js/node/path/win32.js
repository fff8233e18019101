export { win32 as default } from "../path.js";

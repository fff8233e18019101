export { default } from "./util.js";

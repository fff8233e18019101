import { process } from "../core/process.js";

export default process;

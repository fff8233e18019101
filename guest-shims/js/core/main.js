// The sandbox's shims. They are evaluated once, and each instance starts from a snapshot taken afterwards.

import "./globals.js";
import implemented from "stepwell:registry";
import { registerBuiltins } from "./modules/builtins.js";
import { compileForCache } from "./modules/compiler.js";
import { native } from "./native.js";
import { runStep } from "./step.js";

registerBuiltins(implemented);

/** In the order of `Task` in host/src/sandbox/instance.rs. */
const tasks = [runStep, compileForCache];
native.onRun((task) => tasks[task]());

// The sandbox's shims. They are evaluated once, and each instance starts from a snapshot taken
// afterwards.

import "./globals.js";
import implemented from "stepwell:registry";
import { registerBuiltins } from "./modules/builtins.js";
import { compileForCache } from "./modules/compiler.js";
import { native } from "./native.js";
import { preloadStep, runStep } from "./step.js";

registerBuiltins(implemented);

/**
 * In the order of `Task` in host/src/sandbox/instance/fresh.rs.
 * @type {((argument: number) => any)[]}
 */
const tasks = [runStep, compileForCache, preloadStep];
native.onRun((task, argument) => tasks[task](argument) ?? 0);

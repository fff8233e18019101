import fs from "node:fs";
import util from "node:util";

output.env = util.parseEnv(`# a comment\nexport A=1 # x\nB = "a\\nb # c" d\nC='x\ny'\nE=\nnot a pair\r\nG=a#b`);
fs.writeFileSync("out/settings", "LOADED=yes\nLC_ALL=C");
process.loadEnvFile("out/settings");
output.loaded = [process.env.LOADED, process.env.LC_ALL];

const style = (format, text) => util.styleText(format, text, { validateStream: false });
output.styled = [style("red", `a${style("green", "b")}c`), style(["bold", "#f80"], "d"), util.styleText(["red"], "e")];
output.diff = util.diff(["a", "b"], ["a", "c"]);
output.errors = [util.getSystemErrorName(-2), util.getSystemErrorMessage(-13), util.getSystemErrorMap().get(-17)];
output.exitCode = util.convertProcessSignalToExitCode("SIGTERM");

function here() {
  const [{ functionName, lineNumber }] = util.getCallSites(1);
  return [functionName, lineNumber];
}
output.site = here();
output.removed = typeof util.isString;

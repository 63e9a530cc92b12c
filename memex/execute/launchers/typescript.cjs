// Runs TypeScript, from stdin or the file named, with whatever this Node has: tsx, its own type stripping, or tsc.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const [tsx, file] = process.argv.slice(2);
const source = fs.readFileSync(file || 0, "utf8");
const prelude = ["-r", path.join(__dirname, "prelude.cjs")];

function node(flags, input) {
  const done = spawnSync(process.execPath, flags, { input: input ?? "", stdio: ["pipe", "inherit", "inherit"] });
  if (done.signal) process.kill(process.pid, done.signal);
  process.exit(done.status ?? 1);
}

function compiled(compile) {
  try {
    return compile();
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}

function projectCompiler() {
  try {
    const compiler = createRequire(path.join(process.cwd(), "_"))("typescript");
    return compiler.transpileModule && compiler;
  } catch {
    return null;
  }
}

if (tsx) {
  const beside = createRequire(fs.realpathSync(tsx));
  const loader = ["--import", pathToFileURL(beside.resolve("tsx")).href];
  if (file) node([...loader, file]);
  const options = { loader: "ts", format: "esm", target: `node${process.versions.node}` };
  const { code } = compiled(() => beside("esbuild").transformSync(source, options));
  node([...prelude, ...loader, "--input-type=module"], code);
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (process.features.typescript || (major === 22 && minor >= 14)) {
  const transform = "--experimental-transform-types";
  const flags = ["--no-warnings", ...(process.allowedNodeEnvironmentFlags.has(transform) ? [transform] : [])];
  node(file ? [...flags, file] : [...prelude, ...flags, "--input-type=module-typescript"], file ? "" : source);
}

const compiler = projectCompiler();
if (compiler) {
  const compilerOptions = { module: "ESNext", target: "ES2022" };
  const { outputText, diagnostics } = compiler.transpileModule(source, { compilerOptions, reportDiagnostics: true });
  for (const { start, messageText } of diagnostics) {
    const line = source.slice(0, start).split("\n").length;
    console.error(`line ${line}: ${compiler.flattenDiagnosticMessageText(messageText, "\n")}`);
  }
  if (diagnostics.length) process.exit(1);
  node([...prelude, "--input-type=module"], outputText);
}

console.error(
  `TypeScript needs tsx, bun, deno, the typescript package or Node 22.14 or later, and this is Node ${process.version}. ` +
    "Install one (`npm install -D tsx`), or use javascript.",
);
process.exit(127);

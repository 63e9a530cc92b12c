// Loaded before the code: CommonJS names for a module, and the file that the code is about.
const fs = require("node:fs");
const path = require("node:path");

const script = path.join(process.cwd(), "[stdin]");
globalThis.require ??= require("node:module").createRequire(script);
globalThis.__dirname ??= process.cwd();
globalThis.__filename ??= script;

// A forked Node would inherit --input-type, which it refuses for a file.
process.execArgv = process.execArgv.filter((flag) => !flag.startsWith("--input-type"));

if (process.env.FILE_PATH) globalThis.FILE_PATH = process.env.FILE_PATH;
if (process.env.MEMEX_CONTENT) {
  const content = fs.readFileSync(process.env.MEMEX_CONTENT, "utf8");
  delete process.env.MEMEX_CONTENT;
  globalThis.FILE_CONTENT = content;
  // Not in the real environment: with this much there, no other program could start.
  process.env = new Proxy(process.env, {
    get: (env, name) => (name === "FILE_CONTENT" ? content : env[name]),
    set: (env, name, value) => Reflect.set(env, name, value),
  });
}

// Stands in for OpenClaw: loads a plugin, and evaluates each line of input as an expression over what it registered.
import { createInterface } from "node:readline"

const [entry, options] = process.argv.slice(2)
const host = { hooks: {}, tools: {}, warnings: [] }
;(await import(entry)).default.register({
  ...JSON.parse(options),
  logger: { warn: (text) => host.warnings.push(text) },
  on: (name, handler) => (host.hooks[name] = handler),
  registerContextEngine: (_id, create) => (host.engine = create({})),
  registerMemoryCapability: (memory) => (host.memory = memory),
  registerTool: (create, { name }) => (host.tools[name] = create),
  registerAgentToolResultMiddleware: (middleware) => (host.middleware = middleware),
  registerCli: (load, { descriptors }) => (host.cli = { load, descriptors }),
})

for await (const line of createInterface({ input: process.stdin })) {
  const [expression, given] = JSON.parse(line)
  try {
    const run = new Function("host", "given", `with (host) return (async () => ${expression})()`)
    console.log(JSON.stringify({ value: (await run(host, given)) ?? null }))
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }))
  }
}

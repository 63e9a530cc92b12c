// What `memex setup validate` runs: the plugin as OpenClaw would drive it, through one conversation past its budget.
import plugin from "./index.js"

const FACT = "The spare key is under the blue flowerpot."
const hooks = {}
let engine

plugin.register({
  logger: console,
  on: (name, handler) => (hooks[name] = handler),
  registerContextEngine: (_id, create) => (engine = create({})),
  registerMemoryCapability() {},
  registerTool() {},
})

const session = { sessionId: "trial", sessionKey: "agent:main:trial" }
const messages = Array.from({ length: 100 }, (_, at) => ({
  role: at % 2 ? "assistant" : "user",
  content: at ? `Filler line ${at}. `.repeat(10) : FACT,
  timestamp: Date.now() + at,
}))
await engine.commitTurn({ ...session, advancementKey: "trial", messages })
const context = await engine.assemble({ ...session, messages, tokenBudget: 2000, prompt: "Where is the spare key?" })
await hooks.gateway_stop({})
if (context.messages.length < messages.length && JSON.stringify(context.messages.at(-1)).includes(FACT)) {
  console.log("recalled")
}

// memex for OpenClaw. The plugin only carries calls to the sidecar, where every decision is made.
import { createEngine, said } from "./engine.js"
import { createMemory } from "./memory.js"
import * as sessions from "./sessions.js"
import { sharedSidecar } from "./sidecar.js"
import { registerTools } from "./tools.js"

const MEMORY_COMMAND = { name: "memory", description: "Search and look after memex's memory", hasSubcommands: true }

function connect(api) {
  const sidecar = sharedSidecar()
  const request = ({ sessionId: id, sessionKey, workspaceDir: folder } = {}, params = {}) => {
    // Not every call names the key, and the key is what says whose the session is.
    const key = sessionKey ?? sessions.get(id).key
    sessions.update(id, { key })
    return { ...params, session: { id, key, folder, owner: api.pluginConfig?.userId } }
  }
  /** What `work` gives or, if it fails, nothing: the turn goes on without memex. */
  const tryTo = (what, work) =>
    work.catch((error) => void api.logger?.warn(`memex could not ${what}: ${error.message}`))
  return {
    tryTo,
    call: (method, session, params) => sidecar.call(method, request(session, params)),
    write(method, session, params) {
      const sent = request(session, params)
      return tryTo("store the conversation", sidecar.call(method, sent).catch(() => sidecar.write(method, sent)))
    },
    stop: () => tryTo("stop", sidecar.stop()),
  }
}

function registerLifecycle(api, memex) {
  let hasStopped = false
  const journal = (event, session, details, messages) => {
    const written = memex.write("event", session, { event, details, messages })
    // Sessions end after the gateway has stopped, and no sidecar is to outlive them.
    return hasStopped ? written.then(memex.stop) : undefined
  }
  api.on("before_reset", ({ reason, messages = [] } = {}, session = {}) => {
    const details = { reason, sessionId: session.sessionId, messageCount: messages.length }
    return journal("before_reset", session, details, said(messages))
  })
  api.on("session_start", (event, session) => journal("session_start", { ...session, ...event }, event))
  api.on("session_end", (event, session) => journal("session_end", { ...session, ...event }, event))
  api.on("gateway_start", () => {
    hasStopped = false
    memex.tryTo("start", memex.call("ping"))
  })
  api.on("gateway_stop", (event) => {
    hasStopped = true
    return journal("gateway_stop", {}, event)
  })
}

export default {
  id: "memex",
  name: "memex",
  description: "Holds a conversation of any length within budget, and forgets nothing.",
  kind: ["memory", "context-engine"],

  register(api) {
    const memex = connect(api)
    const holdsMemory = api.config?.plugins?.slots?.memory === "memex"
    if (holdsMemory) {
      const load = async ({ program }) => (await import("./cli.js")).addCommands(program, memex)
      const machineOutput = ({ argv }) => argv.includes("export")
      api.registerCli(load, { descriptors: [{ ...MEMORY_COMMAND, machineOutput }] })
    }
    if (api.registrationMode === "cli-metadata") return
    api.registerContextEngine("memex", () => createEngine(memex, { holdsMemory, version: api.version }))
    api.registerMemoryCapability(createMemory(memex))
    registerTools(api, memex)
    registerLifecycle(api, memex)
  },
}

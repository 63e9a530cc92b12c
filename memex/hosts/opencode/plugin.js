// memex for OpenCode. It only carries events to `memex hook` and applies the replies.
// Whatever goes wrong here, the call goes through unchanged.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { mkdtemp, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"

const SETUP = {}

function hook(event, payload) {
  return new Promise((resolve) => {
    const [program, ...args] = SETUP.hooks[event]
    const timeout = event === "posttooluse" || event === "precompact" ? 60_000 : 10_000
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], timeout, killSignal: "SIGKILL" })
    const chunks = []
    child.on("error", () => resolve(""))
    child.on("close", () => resolve(Buffer.concat(chunks).toString()))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then((text) => JSON.parse(text) ?? {})
    .catch(() => ({}))
}

const paragraphs = (...texts) => texts.filter(Boolean).join("\n\n")

/** OpenCode fails the tool call, or the whole turn, when a handler throws. */
function contained(handlers) {
  const quiet = (handler) => (...args) => handler(...args).catch(() => {})
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, quiet(handler)]))
}

export const Memex = async ({ client, directory }) => {
  // The user's copy of this file and a project's are both loaded.
  const served = (globalThis[Symbol.for("memex.directories")] ??= new Set())
  if (served.has(directory) || !existsSync(SETUP.server[0])) return {}
  served.add(directory)

  const sessions = new Map()
  const hints = new Map()
  const state = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id)
  const top = (id) => (state(id).parent ? top(state(id).parent) : id)
  const send = (event, id, more) => {
    const subagent = state(id).parent ? id : ""
    return hook(event, { session: top(id), subagent, agent: state(id).agent, cwd: directory, ...more })
  }
  const start = async (id, reason) => {
    const event = state(id).parent ? "subagentstart" : "sessionstart"
    state(id).context = (await send(event, id, { reason })).context ?? ""
  }
  const end = async (id) => {
    if (state(id).context !== undefined && !state(id).parent) await send("sessionend", id)
    sessions.delete(id)
  }
  const stop = async (id) => {
    const session = state(id)
    if (session.parent || session.context === undefined) return
    const { deny } = await send("stop", id, { last_message: session.said, was_held: Boolean(session.held) })
    session.held = Boolean(deny)
    const parts = [{ type: "text", text: deny, synthetic: true }]
    if (deny) await client.session.promptAsync({ path: { id }, body: { agent: session.agent, parts } })
  }
  const archive = async (id) => {
    const folder = await mkdtemp(join(tmpdir(), "memex-"))
    try {
      const transcript = join(folder, "transcript.jsonl")
      const { data } = await client.session.messages({ path: { id } }).catch(() => ({}))
      await writeFile(transcript, (data ?? []).map((message) => JSON.stringify(message)).join("\n"))
      await send("precompact", id, { transcript })
    } finally {
      await rm(folder, { recursive: true })
    }
  }

  return {
    async "tool.execute.before"({ tool, sessionID, callID }, output) {
      if (!SETUP.before.includes(tool) && !tool.includes("memex_")) return
      const reply = await send("pretooluse", sessionID, { tool, args: output.args })
      // Throwing is the one way to refuse a call.
      if (reply.deny) throw new Error(reply.deny)
      if (reply.command) output.args.command = reply.command
      if (reply.context) hints.set(callID, reply.context)
    },

    ...contained({
      async config(config) {
        config.mcp ??= {}
        config.mcp.memex = { type: "local", command: SETUP.server, timeout: SETUP.timeout, ...config.mcp.memex }
        if (existsSync(SETUP.instructions)) (config.instructions ??= []).push(SETUP.instructions)
        const rules = config.permission
        if (rules?.["*"] === "ask" && !Object.keys(rules).some((name) => name.startsWith("memex")))
          for (const tool of SETUP.approved) rules[tool] = "allow"
      },

      async "tool.execute.after"({ tool, sessionID, callID, args }, output) {
        const blocks = output.content
        if (blocks?.some((block) => block.type !== "text")) return
        const text = blocks ? blocks.map((block) => block.text).join("\n\n") : output.output
        const { exit, outputPath, truncated } = output.metadata ?? {}
        const failed = output.isError || (exit !== undefined && exit !== 0) || undefined
        const result = { text, exit, failed, truncated, outputPath, mcp: Boolean(blocks) }
        const reply = await send("posttooluse", sessionID, { tool, args, result })
        const shown = paragraphs(reply.output ?? text, reply.context, hints.get(callID))
        hints.delete(callID)
        if (shown === text) return
        if (blocks) output.content = [{ type: "text", text: shown }]
        else output.output = shown
      },

      async "chat.message"({ sessionID }, { message, parts }) {
        const session = state(sessionID)
        session.agent = message.agent
        if (session.context === undefined) await start(sessionID, session.created ? "startup" : "resume")
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
        if (session.parent || !typed.length) return
        const prompt = paragraphs(...typed.map((part) => part.text))
        const { context } = await send("userpromptsubmit", sessionID, { prompt })
        if (context) parts.push({ ...typed[0], id: `${parts.at(-1).id}m`, text: context, synthetic: true })
      },

      // The text is fixed until a compaction, so the provider's prompt cache holds.
      async "experimental.chat.system.transform"({ sessionID }, { system }) {
        const context = sessions.get(sessionID)?.context
        if (context) system.push(paragraphs(system.pop(), context))
      },

      async "experimental.text.complete"({ sessionID }, { text }) {
        state(sessionID).said = text
      },

      async "experimental.session.compacting"({ sessionID }) {
        if (state(sessionID).parent) return
        await archive(sessionID)
        await start(sessionID, "compact")
      },

      async event({ event: { type, properties } }) {
        if (type === "session.created")
          Object.assign(state(properties.info.id), { created: true, parent: properties.info.parentID })
        if (type === "session.idle") await stop(properties.sessionID)
        if (type === "session.deleted") await end(properties.info.id)
      },

      async dispose() {
        served.delete(directory)
        for (const id of [...sessions.keys()]) await end(id)
      },
    }),
  }
}

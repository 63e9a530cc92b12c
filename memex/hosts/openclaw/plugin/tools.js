// memex's tools for the model, and digests in place of large tool results.
import * as sessions from "./sessions.js"

const TEXT = { type: "string" }
const TEXTS = { type: "array", items: TEXT }
const WHOLE = { type: "integer" }
const oneOf = (...values) => ({ type: "string", enum: values })
const NEVER_BULK = 512 // characters; memex's own threshold decides about longer results

const TOOLS = {
  memex_search: {
    description: "Search this user's earlier conversations, notes and tool output. Takes questions or exact terms.",
    properties: { queries: TEXTS, scope: oneOf("all", "session", "user", "global"), limit: WHOLE },
    required: ["queries"],
  },
  memex_read: {
    description: "Exact text of a ref. lines: A-B. grep: regex. around: also that many messages on each side.",
    properties: { ref: TEXT, lines: TEXT, grep: TEXT, offset: WHOLE, around: WHOLE },
    required: ["ref"],
  },
  memex_memory: {
    description: "Keep a lasting note for this user, or forget one by its id.",
    properties: { action: oneOf("remember", "forget"), text: TEXT, kind: oneOf("fact", "decision", "rule"), id: TEXT },
    required: ["action"],
  },
}

export function registerTools(api, memex) {
  for (const [name, { description, ...schema }] of Object.entries(TOOLS)) {
    const create = (session = {}) => ({
      name,
      label: name,
      description,
      catalogMode: "direct-only",
      parameters: { type: "object", ...schema },
      async execute(_id, given) {
        return { content: [{ type: "text", text: await memex.call(name, session, given) }], details: {} }
      },
    })
    api.registerTool(create, { name })
  }
  api.registerAgentToolResultMiddleware?.((event, session = {}) => digest(memex, event, session), {
    runtimes: ["openclaw", "codex"],
  })
}

async function digest(memex, { toolName, args, cwd, result }, session) {
  const content = Array.isArray(result?.content) ? result.content : []
  const text = content.flatMap((part) => (part?.type === "text" ? [part.text] : [])).join("\n")
  const { prompt, budget, canRead = true } = sessions.get(session.sessionId)
  // Without memex_read, a digest would be a dead end.
  if (text.length < NEVER_BULK || !canRead) return undefined
  const event = { toolName, args, text, exitCode: result.details?.exitCode, prompt, budget }
  const asked = memex.call("digest", { ...session, workspaceDir: cwd }, event)
  const short = await memex.tryTo("digest a tool result", asked)
  if (!short) return undefined
  const pictures = content.filter((part) => part?.type !== "text")
  return { result: { ...result, content: [{ type: "text", text: short }, ...pictures] } }
}

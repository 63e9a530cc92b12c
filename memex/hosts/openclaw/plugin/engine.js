// The context engine. No method throws: OpenClaw would set the engine aside until the gateway restarts.
import { header } from "./memory.js"
import * as sessions from "./sessions.js"

const FIRST_TAIL = 128
const TAIL_MARGIN = 16
const ADDED = /^<memex-(history|recall)>\n[^]*\n<\/memex-\w+>$/

const textOf = ({ content }) =>
  typeof content === "string" ? content : Array.isArray(content) ? content.map((part) => part?.text ?? "").join("") : ""
const isAdded = (message) => message?.role === "user" && ADDED.test(textOf(message))
export const said = (messages) => (messages ?? []).filter((message) => !isAdded(message))
const added = (text, timestamp) => ({ role: "user", content: [{ type: "text", text }], timestamp })
const roughTokens = (value) => Math.ceil(JSON.stringify(value).length / 4)

function abridged(message, text) {
  if (text === undefined) return message
  return "content" in message ? { ...message, content: [{ type: "text", text }] } : added(text, message.timestamp)
}

async function assemble(memex, params, reserved) {
  const { sessionId, messages, tokenBudget, prompt, availableTools } = params
  const budget = tokenBudget > 0 ? Math.max(1, Math.floor(tokenBudget) - reserved) : undefined
  // Between tool calls, OpenClaw hands back the context that it was given.
  const opening = isAdded(messages[0]) && textOf(messages[0]).startsWith("<memex-history>") ? messages[0] : undefined
  // Only the newest messages are sent, so that a call costs the same however long the conversation is.
  for (let size = sessions.get(sessionId).tail ?? FIRST_TAIL; ; size *= 4) {
    const newest = messages.slice(-size)
    const tail = said(newest)
    const recall = newest.findLast((message) => message !== opening && isAdded(message))
    const context = await memex.call("assemble", params, {
      messages: tail,
      earlier: messages.length - newest.length,
      budget,
      prompt,
      resumed: Boolean(opening || recall),
      recalled: recall && textOf(recall),
    })
    if (!context) continue
    const kept = tail.map((message, at) => abridged(message, context.abridged[at])).slice(context.start)
    const canRead = availableTools?.has("memex_read") ?? true
    sessions.update(sessionId, { tail: kept.length + TAIL_MARGIN, prompt, canRead, budget })
    if (context.recalled) {
      kept.splice(context.recall_at - context.start, 0, added(context.recalled, recall?.timestamp ?? Date.now()))
    }
    if (context.opening) kept.unshift(added(context.opening, Math.round(context.opened_at * 1000)))
    return { messages: kept, estimatedTokens: context.tokens + reserved }
  }
}

export function createEngine(memex, { holdsMemory, version }) {
  const store = (params, messages, turn) =>
    memex.write("keep", params, { messages: said(messages), turn, heartbeat: params.isHeartbeat === true })

  return {
    info: {
      id: "memex",
      name: "memex",
      version,
      ownsCompaction: true,
      transcriptSemantics: {
        currentTurnFence: "before-current-turn-entry-v1",
        turnAdvancementIdempotency: "atomic-idempotent-v1",
      },
    },

    async bootstrap(params) {
      const opened = await memex.tryTo("open the session", memex.call("bootstrap", params))
      if (!opened) return { bootstrapped: false, reason: "memex is not running" }
      return { bootstrapped: true, userId: opened.user }
    },

    async ingest(params) {
      return { ingested: (await store(params, [params.message]))?.stored > 0 }
    },

    async ingestBatch(params) {
      return { ingestedCount: (await store(params, params.messages))?.stored ?? 0 }
    },

    async afterTurn(params) {
      await store(params, params.messages?.slice(params.prePromptMessageCount))
    },

    async commitTurn(params) {
      const done = await store(params, params.messages, params.advancementKey)
      return { status: done?.duplicate ? "duplicate" : "committed" }
    },

    async assemble(params) {
      const addition = holdsMemory ? header(params).join("\n") : ""
      const context = await memex.tryTo("assemble the context", assemble(memex, params, Math.ceil(addition.length / 4)))
      if (context) return addition ? { ...context, systemPromptAddition: addition } : context
      const { messages } = params
      return { messages, estimatedTokens: roughTokens(messages), promptAuthority: "preassembly_may_overflow" }
    },

    async compact(params) {
      const { tokenBudget: budget, force, targetSize: target, currentTokenCount: counted } = params
      try {
        params.abortSignal?.throwIfAborted()
        const done = await memex.call("compact", params, { budget, force, target, counted })
        if (!done) return { ok: true, compacted: false, reason: force ? "nothing to compact" : "below threshold" }
        const result = { summary: done.extracts, tokensBefore: done.before, tokensAfter: done.after }
        return { ok: true, compacted: true, result }
      } catch (error) {
        return { ok: false, compacted: false, reason: `memex: ${error.message}` }
      }
    },

    async prepareSubagentSpawn({ parentSessionKey, childSessionKey }) {
      await memex.write("adopt", { sessionKey: parentSessionKey }, { child: childSessionKey })
    },
  }
}

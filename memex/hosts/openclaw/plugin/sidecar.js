// The memex process behind the plugin. Each request and each reply is one line of JSON.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { createInterface } from "node:readline"

const INSTALLED = null
const PROTOCOL = 1
const SILENT_SECONDS = 15 // a working sidecar says so every five seconds
const PATIENT_SECONDS = 45
const MOST_UNSENT = 1000 // past this, the host's own history makes up for them
const STOP_SECONDS = 10
const LONGEST_PAUSE_SECONDS = 30

export function launcher() {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "memex/bin/memex")
  return INSTALLED ?? (existsSync(usual) ? usual : "memex")
}

/** OpenClaw loads a plugin several times over, and all of them share one sidecar. */
export function sharedSidecar() {
  const key = Symbol.for(`memex sidecar ${PROTOCOL} ${launcher()}`)
  return (globalThis[key] ??= new Sidecar())
}

/** Pictures and a tool's private details are bulk that memex has no use for. */
function withoutBulk(key, value) {
  return (key === "data" && this.type === "image") || (key === "details" && this.role) ? undefined : value
}

class Sidecar {
  #child = null
  #waiting = new Map()
  #unsent = []
  #nextId = 1
  #failures = 0
  #notBefore = 0
  #watchdog = null

  /** Rejects with `isAnswer` set if memex refused, and without if it could not be asked. */
  call(method, params) {
    return new Promise((resolve, reject) => {
      const child = this.#running()
      const id = this.#nextId++
      const line = JSON.stringify({ v: PROTOCOL, id, method, params }, withoutBulk)
      const timer = setTimeout(() => reject(new Error(`no answer in ${PATIENT_SECONDS} s`)), PATIENT_SECONDS * 1000)
      this.#waiting.set(id, { resolve, reject, timer })
      if (this.#waiting.size === 1) this.#watch()
      child.stdin.write(`${line}\n`)
    })
  }

  /** For what must not be lost. If memex cannot be asked, it is sent again when the sidecar next starts. */
  async write(method, params) {
    try {
      return await this.call(method, params)
    } catch (error) {
      if (!error.isAnswer && this.#unsent.length < MOST_UNSENT) this.#unsent.push([method, params])
      throw error
    }
  }

  /** Resolves once all that was sent is stored and the process is gone. A later call starts another. */
  async stop() {
    this.#notBefore = 0
    const child = this.#unsent.length ? this.#running() : this.#child
    if (!child) return
    if (this.#waiting.size) await this.call("ping", {}).catch(() => {})
    if (this.#child !== child) return
    const gone = new Promise((resolve) => child.once("close", resolve))
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_SECONDS * 1000)
    this.#child = null
    this.#waiting = new Map()
    child.stdin.end()
    await gone
    clearTimeout(timer)
  }

  #running() {
    if (this.#child) return this.#child
    if (Date.now() < this.#notBefore) throw new Error("the sidecar keeps stopping; run `memex doctor`")
    const child = (this.#child = spawn(launcher(), ["sidecar"], { cwd: "/" }))
    const waiting = (this.#waiting = new Map())
    let complaint = ""
    child.stderr.on("data", (data) => (complaint = `${complaint}${data}`.slice(-300)))
    child.stdin.on("error", () => {}) // the close that follows reports it
    child.on("error", (error) => (complaint = error.message))
    child.on("close", (code, signal) => this.#lost(child, waiting, complaint.trim() || `exit ${signal ?? code}`))
    createInterface({ input: child.stdout }).on("line", (line) => this.#heard(waiting, line))
    // An idle sidecar must not keep a one-shot command alive. It ends when its input closes.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref?.()
    for (const [method, params] of this.#unsent.splice(0)) this.write(method, params).catch(() => {})
    return child
  }

  #heard(waiting, line) {
    let reply
    try {
      reply = JSON.parse(line)
    } catch {
      return
    }
    const asker = waiting.get(reply?.id)
    if (asker) {
      waiting.delete(reply.id)
      clearTimeout(asker.timer)
      this.#failures = 0
      if ("error" in reply) asker.reject(Object.assign(new Error(reply.error), { isAnswer: true }))
      else asker.resolve(reply.result)
    }
    this.#watch()
  }

  #watch() {
    clearTimeout(this.#watchdog)
    const child = this.#child
    if (child && this.#waiting.size) this.#watchdog = setTimeout(() => child.kill("SIGKILL"), SILENT_SECONDS * 1000)
  }

  #lost(child, waiting, cause) {
    if (this.#child === child) {
      this.#child = null
      clearTimeout(this.#watchdog)
      // The first two restarts are immediate.
      const pause = ++this.#failures < 3 ? 0 : Math.min(2 ** (this.#failures - 3), LONGEST_PAUSE_SECONDS)
      this.#notBefore = Date.now() + pause * 1000
    }
    for (const { reject, timer } of waiting.values()) {
      clearTimeout(timer)
      reject(new Error(`the sidecar stopped: ${cause}`))
    }
    waiting.clear()
  }
}

// `openclaw memory …` is `memex memory …`, for the owner unless --user names another.
import { spawn } from "node:child_process"
import { launcher } from "./sidecar.js"

const COMMANDS = {
  status: "Show what is remembered",
  index: "Rebuild the index from the banks and the stored messages",
  search: "Find notes and earlier messages",
  flush: "Write out what is pending; deletes nothing",
  export: "Print notes and messages as JSON Lines",
  journal: "List lifecycle events",
  "dream-promote": "Lift lessons to the general bank",
}
const OF_ONE_USER = ["status", "search", "export"]

export function addCommands(program, memex) {
  const memory = program.command("memory").description("Search and look after memex's memory")
  for (const [name, description] of Object.entries(COMMANDS)) {
    const command = memory.command(name).description(description).argument("[arguments...]")
    command.allowUnknownOption().helpOption(false)
    command.action(async (given) => {
      const forOwner = OF_ONE_USER.includes(name) && !given.some((word) => /^--user\b/.test(word))
      const owner = forOwner ? ["--user", await memex.call("user", { sessionKey: "agent:main:main" })] : []
      process.exitCode = await run(["memory", name, ...owner, ...given])
    })
  }
}

function run(words) {
  return new Promise((resolve, reject) => {
    spawn(launcher(), words, { stdio: "inherit" })
      .on("error", reject)
      .on("close", (code) => resolve(code ?? 1))
  })
}

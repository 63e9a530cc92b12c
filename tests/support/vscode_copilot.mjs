// One conversation on the Copilot runtime, opened with the options that VS Code's agent host gives it.
const [sdk, baseUrl, prompt, forwarded] = process.argv.slice(2)
const { CopilotClient, approveAll } = await import(sdk)

const client = new CopilotClient({ useLoggedInUser: false })
await client.start()
const session = await client.createSession({
  clientName: "vscode-agent-host",
  workingDirectory: process.cwd(),
  enableFileHooks: true,
  enableConfigDiscovery: true,
  enableSkills: true,
  largeOutput: { maxSizeBytes: 8 * 1024 },
  mcpServers: JSON.parse(forwarded),
  onPermissionRequest: approveAll,
  model: "scripted",
  provider: { type: "openai", baseUrl, apiKey: "dummy" },
})
await session.sendAndWait({ prompt }, 200_000)
await session.disconnect()
await client.stop()

// One turn of the Copilot runtime that VS Code bundles, started as the editor's harness starts it.
import { readFileSync } from "node:fs"

const [packages, url, prompt] = process.argv.slice(2)
const { CopilotClient, RuntimeConnection, approveAll } = await import(`${packages}/copilot-sdk/dist/index.js`)
const platform = `${process.platform}-${process.arch}`
const path = `${packages}/copilot-sdk-${platform}/prebuilds/${platform}/copilot-runtime`
const cwd = process.cwd()
const { command, args } = JSON.parse(readFileSync(".mcp.json", "utf8")).mcpServers.aimemory

const client = new CopilotClient({ connection: RuntimeConnection.forStdio({ path }), useLoggedInUser: false })
const session = await client.createSession({
  model: "scripted",
  provider: { type: "openai", baseUrl: `${url}/v1`, apiKey: "not-a-real-key" },
  workingDirectory: cwd,
  enableFileHooks: true,
  mcpServers: { aimemory: { type: "stdio", command, args, workingDirectory: cwd, tools: ["*"] } },
  onPermissionRequest: approveAll,
})
await session.sendAndWait({ prompt }, 240_000)
await client.stop()

// `aimemory init` rewrites this file. Delete this line to keep your own edits.
// It hands OpenCode's events to `aimemory hook`, and adds the answers to the conversation.
import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = ["aimemory"]
const NOT_INSTALLED = ""
const TIMEOUT_MS = 15000

export const AIMemory = async ({ client, directory }) => {
  const started = new Set()
  const interrupted = new Set()

  // A hook that fails gives an empty answer, so it never fails the turn.
  const hook = (moment, session, event = {}) =>
    new Promise((resolve) => {
      const words = [...ARGUMENTS, "hook", moment, "--client", "opencode"]
      const options = { cwd: directory, timeout: TIMEOUT_MS, windowsHide: true }
      const notice = JSON.stringify({ hookSpecificOutput: { additionalContext: NOT_INSTALLED } })
      const child = execFile(PROGRAM, words, options, (error, output) =>
        resolve(error && moment === "start" ? notice : output),
      )
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ session_id: session, cwd: directory, ...event }))
    })
      .then(JSON.parse)
      .catch(() => ({}))

  const context = async (...call) => (await hook(...call)).hookSpecificOutput?.additionalContext

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const briefing = !started.has(sessionID) && (await context("start", sessionID))
      started.add(sessionID)
      interrupted.delete(sessionID)
      const text = [briefing, await context("prompt", sessionID, { prompt })].filter(Boolean).join("\n\n")
      if (text && parts.length) {
        const id = `${parts.at(-1).id}m` // Parts are ordered by id.
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
      }
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash") return
      const answer = await hook("command", sessionID, { tool_name: tool, tool_input: args })
      const refusal = answer.hookSpecificOutput?.permissionDecisionReason
      if (refusal) throw new Error(refusal)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!/^(read|edit|multiedit|write|apply_patch|bash|aimemory_.*)$/.test(tool)) return
      const response = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : {}
      const event = { tool_name: tool, tool_input: args, tool_response: response }
      const text = await context("tool", sessionID, event)
      if (text && typeof result.output === "string") result.output += `\n\n${text}`
      else if (text) result.content?.push({ type: "text", text })
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("compact", sessionID)
    },

    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (event.type === "session.error") interrupted.add(id)
      if (event.type !== "session.idle" || interrupted.has(id)) return
      try {
        const session = await client.session.get({ path: { id } })
        const { reason } = session.data?.parentID ? {} : await hook("stop", id)
        if (reason) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: reason }] } })
      } catch {
        // OpenCode is closing.
      }
    },
  }
}

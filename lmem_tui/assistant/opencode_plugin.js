// Gives OpenCode 1.x lmem's hooks. Written by `lmem setup opencode`, which overwrites any change.
import { execFile } from "node:child_process";

const COMMAND = ["lmem", "--for=opencode", "hook"];
const TIMEOUT_MS = 15000;
const PROMPTS_KEPT = 5;

// Resolves to the context that lmem gives for an event, or to "" on any failure.
function runHook(event) {
  return new Promise((resolve) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: TIMEOUT_MS }, (_, output) => {
      try {
        resolve(JSON.parse(output).hookSpecificOutput.additionalContext);
      } catch {
        resolve("");
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export const Lmem = async ({ directory }) => {
  // The system prompt is built anew for each request, so each session's blocks are kept here.
  const sessions = new Map();
  const subagents = new Set();
  const send = (name, id, fields) =>
    runHook({ hook_event_name: name, session_id: id, cwd: directory, ...fields });
  const start = async (id, source) => {
    sessions.set(id, { start: await send("SessionStart", id, { source }), prompts: [] });
  };

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (subagents.has(sessionID)) return;
      if (!sessions.has(sessionID)) await start(sessionID, "startup");
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const context = await send("UserPromptSubmit", sessionID, { prompt });
      const session = sessions.get(sessionID);
      if (context) session.prompts = [...session.prompts, context].slice(-PROMPTS_KEPT);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID);
      if (session) system.push(...[session.start, ...session.prompts].filter(Boolean));
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info?.parentID) subagents.add(properties.info.id);
      const id = properties?.sessionID;
      if (!sessions.has(id)) return;
      if (type === "session.idle") await send("Stop", id);
      if (type === "session.compacted") await start(id, "compact");
    },
  };
};

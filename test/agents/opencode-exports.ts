export const OPENCODE_ID = "ses_1fc4b59e2ffeTallyTallyTall";

/** What `opencode export` writes for a small session. Its ids differ only at their ends, and all its times are the same. */
export function opencodeExport(directory = "/home/dev/tally") {
  let count = 0;
  const nextId = (prefix: string) => `${prefix}_e03b4a663001${String(++count).padStart(14, "0")}`;
  const [sessionID, created] = [OPENCODE_ID, 1_773_133_200_000];
  const model = { providerID: "mock", modelID: "mock" };
  let parentID = "";

  function message(role: "user" | "assistant", text: string, callIds: string[] = []) {
    const id = nextId("msg");
    if (role === "user") parentID = id;
    const tools = callIds.map((callID) => {
      const output = `line of ${callID}\n`.repeat(150);
      const [input, time] = [{ filePath: `src/${callID}.js` }, { start: created, end: created }];
      const state = { status: "completed", input, output, title: callID, metadata: { preview: output }, time };
      return { type: "tool", tool: "read", callID, state };
    });
    const replied = {
      ...model,
      parentID,
      mode: "build",
      path: { cwd: directory, root: "/" },
      cost: 0,
      tokens: { total: 5000, input: 4990, output: 10, reasoning: 0, cache: { read: 0, write: 0 } },
      finish: tools.length > 0 ? "tool-calls" : "stop",
    };
    return {
      info: { id, sessionID, role, agent: "build", time: { created }, ...(role === "user" ? { model } : replied) },
      parts: [{ type: "text", text }, ...tools].map((part) => ({
        ...part,
        id: nextId("prt"),
        sessionID,
        messageID: id,
      })),
    };
  }

  const time = { created, updated: created };
  return {
    info: {
      id: sessionID,
      slug: "tally",
      projectID: "global",
      directory,
      title: "A cent short",
      version: "1.19.5",
      time,
    },
    messages: [
      message("user", "Why is the total a cent short?"),
      ...[["c1"], ["c2", "c3"], ["c4"]].map((ids) => message("assistant", "Reading.", ids)),
      message("assistant", "It rounds each part down."),
      message("user", "Fix it."),
      ...[["c5"], ["c6"]].map((ids) => message("assistant", "Reading.", ids)),
      message("assistant", "Fixed."),
    ],
  };
}

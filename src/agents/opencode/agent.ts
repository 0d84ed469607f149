import { statOf } from "../../io/paths.js";
import { set } from "../../json/change.js";
import { asObject, asString } from "../../json/value.js";
import { shellWord } from "../../text.js";
import { type Agent, inFolder } from "../agent.js";
import { documentOf, headerOf } from "../records.js";
import { forkedSessionId, markOf } from "./ids.js";

const MAX_NAME_CHARS = 100;

/** Its sessions lie in a database, so ctxwin takes what `opencode export` writes. */
export const opencodeAgent: Agent = {
  format: "opencode",
  title: "OpenCode",
  isExport: true,
  search: () => [],
  originOf: () => ({ cwd: undefined }),
  forkId: forkedSessionId,
  shortId: markOf,
  fileName: (id) => `${id.replace(/\W/g, "_").slice(0, MAX_NAME_CHARS)}.json`,
  // The session joins the project of the folder where the import runs.
  resumeCommand({ path, cwd }) {
    const elsewhere = cwd && cwd !== process.cwd() && statOf(cwd)?.isDirectory();
    return inFolder(elsewhere ? cwd : undefined, `opencode import ${shellWord(path)}`);
  },
  warnings: ({ isFork }) =>
    isFork
      ? []
      : ["OpenCode's import silently skips the ids that it has, so it would store no edit of this output. Use --fork."],
  isRunning: () => false,
  // A `parentID` would make the fork a subagent's session, so only its title tells of the parent.
  labelsOf: (source) => ({ title: asString(asObject(documentOf(source).info).title) }),
  labelEdits: (source, _id, { title }) =>
    title ? [{ line: headerOf(source)[1], changes: [set(["info", "title"], title)] }] : [],
};

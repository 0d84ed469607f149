import { readConfig } from "../policy/config-file.js";
import { findConfigFrom } from "../policy/find-config.js";
import type { Config } from "../policy/options.js";
import { mayBindThinking } from "./thinking.js";

/** A store inside the project, where any agent may read. A store hides itself from git. */
export const PROJECT_STORE = ".ctxwin";

/** The config's keys that describe the project's transcript files, and so say nothing of the running agent. */
type FileKey = "ignore" | "overrides" | "messagesAt" | "groupBy" | "maxWarnings" | "dataset" | "provider";

export type ProjectOptions = Omit<Config, FileKey> & { spillDir: string };

/** The options in the project's config, if it has one. Spills go to `store` unless it names another folder. */
export function projectOptions(project: string, store: string, model: string | undefined): ProjectOptions {
  const path = findConfigFrom(project);
  const config = path === undefined ? {} : readConfig(path, "Fix the file.");
  const { ignore, overrides, messagesAt, groupBy, maxWarnings, dataset, provider, ...options } = config;
  // Thinking that a cut has made stale would fail the request.
  const reasoning = options.reasoning === "keep" && mayBindThinking(model) ? "auto" : options.reasoning;
  return { ...options, model, reasoning, spillDir: options.spillDir ?? store };
}

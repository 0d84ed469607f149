import { readConfig } from "../policy/config-file.js";
import { findConfigFrom } from "../policy/find-config.js";
import type { Config } from "../policy/options.js";

/** A store inside the project, where any agent may read. A store hides itself from git. */
export const PROJECT_STORE = ".ctxwin";

/** The config's keys that speak of files, and so mean nothing inside an agent. */
type FileKey = "ignore" | "overrides" | "messagesAt" | "groupBy" | "maxWarnings";

export type ProjectOptions = Omit<Config, FileKey> & { spillDir: string };

/** The options in the project's config, if it has one. Spills go to `store` unless it names another folder. */
export function projectOptions(project: string, store: string): ProjectOptions {
  const path = findConfigFrom(project);
  const { ignore, overrides, messagesAt, groupBy, maxWarnings, ...options } =
    path === undefined ? {} : readConfig(path);
  return { ...options, spillDir: options.spillDir ?? store };
}

import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { ifReadable } from "../../errors.js";
import { realTarget } from "../../io/paths.js";
import { asObject, tryParse } from "../../json/value.js";
import { clientFolder } from "../agent.js";

// Gemini CLI's sessions do not record their working directory. Their folder does: by a short name, or earlier by a hash.

const home = (): string => join(clientFolder("GEMINI_CLI_HOME"), ".gemini");
export const projectsRoot = (): string => join(home(), "tmp");

export const isSamePath = (a: string, b: string): boolean => relative(a, b) === "";
const hashOf = (cwd: string): string => hash("sha256", cwd);

const textAt = (...path: string[]): string | undefined => ifReadable(() => readFileSync(join(...path), "utf8").trim());

const registered = (): [cwd: string, name: unknown][] =>
  Object.entries(asObject(asObject(tryParse(textAt(home(), "projects.json") ?? "")).projects));

/** The project that a folder belongs to. Its `.project_root` file wins over the client's `projects.json`. */
const ownerOf = (name: string, list = registered()): string | undefined =>
  textAt(projectsRoot(), name, ".project_root") || list.find(([, given]) => given === name)?.[0];

const upFrom = (folder: string): string[] => (folder === dirname(folder) ? [] : [folder, ...upFrom(dirname(folder))]);

/** The working directory that a folder stands for. A hash can only be compared with the likely ones. */
export function projectOf(name: string): string | undefined {
  const list = registered();
  const likely = [...upFrom(process.cwd()), ...list.map(([cwd]) => cwd)];
  return ownerOf(name, list) ?? likely.find((cwd) => hashOf(cwd) === name);
}

/** The folders of a working directory. The client uses the first. */
export function foldersOf(cwd: string): string[] {
  const list = registered();
  const named = (ifReadable(() => readdirSync(projectsRoot())) ?? []).filter((name) => {
    const owner = ownerOf(name, list);
    return owner !== undefined && isSamePath(owner, cwd);
  });
  return [...new Set([...named, hashOf(cwd)])];
}

/** The name of the project's folder, for a file that lies directly in one of the client's `chats` folders. */
export function folderHolding(path: string): string | undefined {
  const project = dirname(dirname(path));
  const isClients = basename(dirname(path)) === "chats" && realTarget(dirname(project)) === realTarget(projectsRoot());
  return isClients ? basename(project) : undefined;
}

/** The folder that took over from a hashed one. The client copied the sessions there once, and looks only there. */
export function successorOf(name: string): string | undefined {
  const cwd = /^[0-9a-f]{64}$/.test(name) ? projectOf(name) : undefined;
  return (cwd === undefined ? [] : foldersOf(cwd)).find((folder) => folder !== name);
}

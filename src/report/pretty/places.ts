import { basename, dirname, sep } from "node:path";
import { isError } from "../../rules/check.js";
import { plural, printable } from "../../text.js";
import { counted, formatBytes } from "../numbers.js";
import type { Scope } from "../summary.js";
import { fitPath, INDENT, type Screen, wrap } from "../terminal.js";
import type { FileReport, Report, Size } from "../types.js";
import { displayPath } from "./findings.js";

// The rows that say what a run read, and where it wrote.

const NAME_CELLS = "Settings  ".length;

const sizeText = ({ messages, bytes }: Size): string => `${counted(messages, "message")}, ${formatBytes(bytes)}`;

function outputText(
  { command, dryRun }: Report,
  { files, total, changes }: Scope,
  file: FileReport | undefined,
): string {
  const size = sizeText(total.after);
  const isSame = command !== "restore" && changes.size === 0 && !file?.rejected;
  if (dryRun) return isSame ? "none (dry run)" : `none (dry run); it would have ${size}`;
  if (!file) {
    const [folder = "", ...others] = new Set(files.flatMap(({ output }) => (output ? dirname(output) : [])));
    if (files.every(({ path, output }) => output === path || output === ""))
      return isSame ? "none" : `in place (${size})`;
    return `in ${others.length > 0 ? plural(others.length + 1, "folder") : printable(folder + sep)} (${size})`;
  }
  if (isSame && (file.output === "" || (file.output === file.path && file.output !== "-")))
    return "none; the file is left as it is";
  // A new session lies beside its input, and the resume command finds it.
  return `${displayPath(file.resume ? basename(file.output) : file.output, "stdout")} (${size})`;
}

function storeText({ dryRun }: Report, { files, total }: Scope): string | undefined {
  const [store, ...others] = new Set(files.flatMap((file) => file.store ?? []));
  if (store === undefined) return undefined;
  const contents = `${total.spillFiles > 0 ? `${counted(total.spillFiles, "file")} and ` : ""}undo data`;
  const place = others.length > 0 ? plural(others.length + 1, "folder") : printable(store);
  return `${dryRun ? "would add" : "added"} ${contents} (${formatBytes(total.storeBytes)}) to ${place}`;
}

function diskText({ dryRun }: Report, { files, total: { diskBytes, storeBytes } }: Scope): string | undefined {
  if (dryRun || diskBytes === 0 || files.every(({ output }) => output === "-")) return undefined;
  const change = `${formatBytes(Math.abs(diskBytes))} ${diskBytes > 0 ? "more" : "less"} in use`;
  return storeBytes > 0 ? `${change}, counting the store` : change;
}

function rejectsText({ rejected, conversations = 0, findings }: FileReport): string | undefined {
  const rules = [...new Set(findings.filter(isError).map(({ rule }) => rule))].join(", ");
  const share = `${rejected?.conversations} of ${plural(conversations, "conversation")}`;
  return rejected && `${printable(rejected.path)} (${share}${rules && `: ${rules}`})`;
}

export function placeLines(report: Report, scope: Scope, screen: Screen): string[] {
  const [file] = report.files.length === 1 ? scope.files : [];
  const columns = screen.columns - INDENT.length - NAME_CELLS;
  const rows = Object.entries({
    Settings: report.settings && printable(report.settings),
    Config: report.policy && report.config && fitPath(printable(report.config), columns),
    Input: `${sizeText(scope.total.before)}${file?.format ? `, read as ${file.format}` : ""}`,
    Output: outputText(report, scope, file),
    Rejects: file && rejectsText(file),
    Store: storeText(report, scope),
    Disk: diskText(report, scope),
  });
  return rows.flatMap(([name, text]) =>
    (text ? wrap(text, { ...screen, columns }) : []).map(
      (line, index) => INDENT + screen.style.dim((index === 0 ? name : "").padEnd(NAME_CELLS)) + line,
    ),
  );
}

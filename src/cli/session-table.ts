import type { SessionFile } from "../agents/discover.js";
import { pushTo, sumOf } from "../collections.js";
import { formatAge, formatBytes, formatCount } from "../report/numbers.js";
import { fit, fitPath, type Screen, table, wrap } from "../report/terminal.js";
import { label, plural, printable } from "../text.js";

const ID_LENGTHS = [8, 13, 18];
const TITLE_CHARS = 400;
/** On a narrower screen, a column for the parent would leave no room for the title. */
const WIDE_COLUMNS = 100;

/** The figures are absent where the file cannot be read. */
export interface Listed extends SessionFile {
  /** The size that the client recorded, in the same shape as a report's. Both numbers are the same here. */
  context?: { before: number; after: number };
  tokens?: number;
  /** Once unpacked. */
  contentBytes?: number;
  title?: string;
  forkOf?: string;
  firstPrompt?: string;
  /** The id of a fork that holds all of this session's turns. */
  supersededBy?: string;
  /** For a superseded session: its file, and what the client keeps for it elsewhere. */
  diskBytes?: number;
}

interface Column {
  heading: string;
  align: "l" | "r";
  cell(session: Listed): string;
}

/** Cuts ids to a length that tells them all apart. Some clients' ids begin with the time. */
function idShortener(sessions: readonly Listed[]): (id: string | undefined) => string {
  const ids = [...new Set(sessions.map(({ id }) => id))];
  const length = ID_LENGTHS.find((each) => new Set(ids.map((id) => id.slice(0, each))).size === ids.length);
  return (id = "") => label(id.slice(0, length));
}

function tokensOf({ context, tokens }: Listed): string {
  if (context) return formatCount(context.before);
  return tokens === undefined ? "?" : `~${formatCount(tokens)}`;
}

const AGENT: Column = { heading: "Agent", align: "l", cell: ({ agent }) => agent };
const AGE: Column = { heading: "Age", align: "r", cell: ({ modified }) => formatAge(Date.now() - modified.getTime()) };
const SIZE: Column = { heading: "Size", align: "r", cell: ({ bytes, diskBytes }) => formatBytes(diskBytes ?? bytes) };
const TOKENS: Column = { heading: "Tokens", align: "r", cell: tokensOf };
const TITLE: Column = {
  heading: "Title",
  align: "l",
  cell: ({ title, firstPrompt = "" }) => label((title ?? firstPrompt).trim().replace(/\s+/g, " "), TITLE_CHARS),
};

/** The heading, and then a line for each session. */
function tableOf(sessions: readonly Listed[], columns: readonly Column[], screen: Screen): string[] {
  const rows = sessions.map((session) => columns.map(({ cell }) => cell(session)));
  return table([columns.map(({ heading }) => heading), ...rows], columns.map(({ align }) => align).join(""))
    .map((line) => fit(line, screen.columns))
    .map((line, row) => (row === 0 ? screen.style.dim(line) : line));
}

/** One table, with each project's sessions under its path. The project that was used last comes first. */
function tableByProject(sessions: readonly Listed[], columns: readonly Column[], screen: Screen): string[] {
  const [heading = "", ...lines] = tableOf(sessions, columns, screen);
  const projects = new Map<string, string[]>();
  for (const [row, line] of lines.entries()) pushTo(projects, sessions[row]?.cwd ?? "Project unknown", line);
  const title = (cwd: string): string => screen.style.bold(fitPath(printable(cwd), screen.columns));
  return [heading, ...[...projects].flatMap(([cwd, own]) => [title(cwd), ...own])];
}

/** Without a `project`, the sessions are those of all projects. */
export function sessionLines(sessions: readonly Listed[], project: string | undefined, screen: Screen): string[] {
  const shorten = idShortener(sessions);
  const idColumn = (heading: string, key: "id" | "forkOf" | "supersededBy"): Column => ({
    heading,
    align: "l",
    cell: (session) => shorten(session[key]),
  });
  const current = sessions.filter(({ supersededBy }) => !supersededBy);
  const superseded = sessions.filter(({ supersededBy }) => supersededBy);
  const showsParent = screen.columns >= WIDE_COLUMNS && current.some(({ forkOf }) => forkOf);
  const columns = [
    idColumn("Id", "id"),
    ...(showsParent ? [idColumn("Fork of", "forkOf")] : []),
    AGENT,
    AGE,
    SIZE,
    TOKENS,
    TITLE,
  ];

  const blocks = [(project === undefined ? tableByProject : tableOf)(current, columns, screen)];
  if (project !== undefined && project !== process.cwd()) blocks.unshift([`Sessions of ${printable(project)}`]);
  if (superseded.length > 0) {
    const bytes = formatBytes(sumOf(superseded, ({ diskBytes = 0 }) => diskBytes));
    blocks.push([
      screen.style.bold(`${plural(superseded.length, "session")} superseded by a fork, holding ${bytes}`),
      ...tableOf(superseded, [idColumn("Id", "id"), idColumn("Fork", "supersededBy"), AGE, SIZE, TITLE], screen),
    ]);
  }
  const hasEstimates = current.some(({ context, tokens }) => !context && tokens !== undefined);
  const notes = [
    ...(hasEstimates ? ["~ marks an estimate, where the agent recorded no token count."] : []),
    'Compact one with "ctxwin compact ID", or the newest here with --latest.',
  ];
  blocks.push(notes.flatMap((note) => wrap(note, screen)));
  return blocks.flatMap((block) => ["", ...block]).slice(1);
}

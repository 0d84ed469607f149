import { fixtureText, Workdir } from "../support/workdir.js";

export const IDS = {
  claude: "72952f9d-5a7f-4ec4-9002-8e26f1b50b12",
  codex: "613d743f-f3c7-4f56-8612-52eb49c8bb59",
  pi: "a6ad1a83-8ace-4be8-afc9-56a385fad3df",
};
export const CODEX_DAY = ".codex/sessions/2026/03/10";

/** A home folder that is also the project, with a session of each agent. Claude Code's is the newest, pi's the oldest. */
export function homeWithSessions(project?: string) {
  const dir = new Workdir();
  const cwd = project ?? dir.cwd;
  const paths = {
    claude: `.claude/projects/${cwd.replace(/[^a-zA-Z0-9]/g, "-")}/${IDS.claude}.jsonl`,
    codex: `${CODEX_DAY}/rollout-2026-03-10T09-00-00-${IDS.codex}.jsonl`,
    pi: `.pi/agent/sessions/-${cwd.replaceAll("/", "-")}--/2026-03-10T09-00-10-000Z_${IDS.pi}.jsonl`,
  };
  for (const [days, [name, path]] of Object.entries({
    "claude-code": paths.claude,
    codex: paths.codex,
    pi: paths.pi,
  }).entries()) {
    dir.write(path, fixtureText(`formats/${name}.jsonl`).replaceAll("/home/dev/tally", cwd));
    dir.age(path, days + 3);
  }
  return { dir, paths, home: { env: { HOME: dir.cwd } } };
}

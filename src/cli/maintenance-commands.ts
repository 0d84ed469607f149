import { type Command, CommanderError } from "commander";
import { discoverableTitles, HOOK_AGENT } from "../agents/index.js";
import { type Flags, olderThan, parsePath } from "./flags.js";
import { addHelp } from "./help.js";
import { policyFlags } from "./options.js";

function addHook(program: Command): void {
  const command = program
    .command("hook")
    .description(`compact a ${HOOK_AGENT.title} session as it ends`)
    .option("--print", `print the setting that makes ${HOOK_AGENT.title} run this`)
    .option("--config <file>", "use this config file")
    .option("--no-config", "use no config file")
    // The client reports a failed hook as an error, so even a mistyped flag exits 0.
    .exitOverride((error) => {
      throw program.args.includes("--print") ? error : new CommanderError(0, error.code, error.message);
    })
    .action(async (flags: Flags) => (await import("./hook.js")).hook(flags, program.args));
  addHelp(command, {
    common: "--print --preset --budget --keep-last --trigger --config".split(" "),
    examples: ["hook --print", "hook --print --preset aggressive --trigger 80k"],
  });
  for (const option of policyFlags("compact")) command.addOption(option);
}

/** The commands that take no transcript. Each loads its code when it runs. */
export function addMaintenanceCommands(program: Command): void {
  const sessions = program
    .command("sessions")
    .description(`list ${discoverableTitles("and")} sessions`)
    .option("--all", "list those of every project, not only this one")
    .option("--json", "print JSON")
    .action(async (flags: { all?: boolean; json?: boolean }) => (await import("./sessions.js")).listSessions(flags));
  addHelp(sessions, { examples: ["sessions", "sessions --all --json"] });
  const clean = program
    .command("clean")
    .description("delete stored tool output and undo records, to free disk")
    .argument(
      "[store]",
      "a large_tool_results folder, or a folder to search for them (default: ./large_tool_results)",
      parsePath,
    )
    .addOption(olderThan("remove what is older than this, such as 30d; it cannot be restored afterwards"))
    .option("--unreferenced", "remove what no existing transcript needs")
    .option("--dry-run", "remove nothing, only report")
    .option("--json", "print JSON")
    .option("-q, --quiet", "print only errors")
    .action(async (store: string | undefined, flags: Flags) => (await import("./clean.js")).clean(store, flags));
  addHelp(clean, {
    examples: ["clean logs/ --unreferenced", "clean --older-than 30d --dry-run", "clean logs/ --older-than 30d"],
  });
  addHook(program);
  program
    .command("init")
    .description("write a commented ctxwin.config.yaml")
    .option("--force", "overwrite an existing one")
    .action(async (flags: { force?: boolean }) => (await import("./init.js")).init(flags));
}

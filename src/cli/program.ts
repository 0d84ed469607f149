import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { CommandName } from "../report/types.js";
import { printable } from "../text.js";
import {
  baselineFlags,
  type Flags,
  grouped,
  inputFlags,
  outputFlags,
  parseCount,
  reportFlags,
  rewriteFlags,
} from "./flags.js";
import { addHelp, addProgramHelp, type HelpText } from "./help.js";
import { addMaintenanceCommands } from "./maintenance-commands.js";
import { policyFlags } from "./options.js";
import { runCommand } from "./run-command.js";
import { addServeCommand } from "./serve-command.js";

interface TranscriptCommand extends HelpText {
  description: string;
  flags(): Option[];
}

const WHERE_OUTPUT_GOES =
  "Unless you say where to write, the input is left as it is. The result goes to stdout if that is redirected, and otherwise to a copy, as with --fork. A session named by --latest or by its id always gets a copy.";

const TRANSCRIPT_COMMANDS: Record<CommandName, TranscriptCommand> = {
  compact: {
    description: "shrink a transcript by moving old tool output to files",
    flags: () => [
      ...outputFlags(),
      ...rewriteFlags(),
      ...grouped("Output:", [new Option("--repair", "first fix the faults that validate finds")]),
      ...grouped("Report:", [new Option("--explain", "list everything that is cut, and why")]),
    ],
    common: "--latest --output --out-dir --in-place --preset --budget --keep-last --repair --dry-run --explain".split(
      " ",
    ),
    notes: `${WHERE_OUTPUT_GOES} What is cut goes to a folder named large_tool_results, and "ctxwin restore" undoes the run.\n\nWithout options, the balanced preset runs. If you name what to cut, as with --keep-last or --budget, only that and the limit on very large results apply, unless you name a preset too.`,
    examples: [
      "compact session.jsonl -o small.jsonl",
      "compact --latest --budget 50k",
      "compact chat.jsonl --keep-last getBrowserState=3 --max-messages 30",
      "compact logs/ --out-dir compacted/",
      "compact --discard < in.jsonl > out.jsonl",
    ],
  },
  validate: {
    description: "check a transcript for faults that an API would reject",
    flags: () => [
      ...grouped("Input:", [new Option("--strict", "also fail on files that are not transcripts")]),
      ...baselineFlags(),
    ],
    common: "--latest --provider --rule --max-warnings --baseline --update-baseline --ignore --json --quiet".split(" "),
    examples: [
      "validate session.jsonl",
      "validate logs/ --reporter github --max-warnings 0",
      "validate logs/ --baseline known.json --update-baseline",
      "validate train.jsonl --budget 16k",
    ],
  },
  repair: {
    description: "fix the faults that validate finds",
    flags: () => [...outputFlags(), ...rewriteFlags()],
    common: "--latest --output --out-dir --in-place --fork --dry-run --provider --json".split(" "),
    notes: WHERE_OUTPUT_GOES,
    examples: ["repair broken.jsonl --dry-run", "repair broken.jsonl --in-place"],
  },
  stats: {
    description: "show what takes up the tokens, and what compact would save",
    flags: () => [],
    common: "--latest --budget --tokenizer --report --json".split(" "),
    examples: [
      "stats --latest",
      "stats train.jsonl --budget 16k",
      "stats session.jsonl --tokenizer o200k --report stats.html",
    ],
  },
  restore: {
    description: "undo a compact or repair, byte for byte",
    flags: outputFlags,
    common: "--latest --output --out-dir --in-place --fork --dry-run --spill-dir --json".split(" "),
    notes: WHERE_OUTPUT_GOES,
    examples: ["restore small.jsonl -o session.jsonl", "restore logs/ --in-place"],
  },
};

function addShowCommand(program: Command, finish: (exitCode: number) => void): void {
  const command = program
    .command("show")
    .description("list, search or print what was cut")
    .argument("[path]", "a compacted file or a session id; with none, or with -, stdin is read")
    .option("--grep <pattern>", "print the cut lines that match this regular expression")
    .option("--line <n>", "print what was cut at this line, whole", parseCount)
    .option("--json", "print JSON")
    .action(async (path: string | undefined, typed: Flags) =>
      finish(await (await import("./show.js")).showCuts(path === undefined ? [] : [path], typed)),
    );
  addHelp(command, {
    common: "--latest --grep --line --spill-dir --json".split(" "),
    examples: ["show small.jsonl", "show --latest --grep TypeError", "show small.jsonl --line 42"],
  });
  const forOneFile = inputFlags().filter(({ long }) => !["--ignore", "--older-than", "--jobs"].includes(long ?? ""));
  for (const option of [...policyFlags("show"), ...forOneFile]) command.addOption(option);
}

/** `finish` is given the exit code of a command that takes transcripts. */
export function buildProgram(finish: (exitCode: number) => void): Command {
  const program = new Command("ctxwin")
    .description("Compact LLM agents' transcripts, with a way back.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(
          text
            .replace(/^error:/, "ctxwin:")
            .split("\n")
            .map(printable)
            .join("\n"),
        ),
    });
  addProgramHelp(program, {
    examples: ["compact session.jsonl", "compact --latest", "validate logs/"],
    notes: "Exit codes: 0 done, 1 invalid transcript or budget not met, 2 any other failure.",
  });

  for (const [name, { description, flags, ...help }] of Object.entries(TRANSCRIPT_COMMANDS) as [
    CommandName,
    TranscriptCommand,
  ][]) {
    const command = program
      .command(name)
      .description(description)
      .argument("[paths...]", "files, folders, globs or session ids; with none, or with -, stdin is read")
      .action(async (paths: string[], typed: Flags) => finish(await runCommand(name, paths, typed)));
    addHelp(command, help);
    for (const option of [...flags(), ...policyFlags(name), ...inputFlags(), ...reportFlags()])
      command.addOption(option);
  }

  addShowCommand(program, finish);
  addServeCommand(program);
  addMaintenanceCommands(program);
  return program;
}

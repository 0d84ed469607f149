import { type Command, Option } from "commander";
import { type Flags, grouped, inputFlags } from "./flags.js";
import { addHelp } from "./help.js";
import { policyFlags } from "./options.js";

const INPUT_FLAGS = ["--from", "--config", "--no-config"];
const ONLY_FOR_FILES = ["--messages-at", "--group-by", "--slim", "--slim-history"];

export function addServeCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("compact an agent loop's requests, as JSON lines on stdin")
    .action(async (flags: Flags) => (await import("./serve.js")).serve(flags));
  addHelp(command, {
    common: "--preset --budget --keep-last --spill-dir --model --config".split(" "),
    examples: ["serve", "serve --budget 40k --spill-dir /var/tmp/agent"],
    notes:
      'Before each call of the model, write {"id", "messages"} on one line, with the whole history and optionally "model". The answer is one line, {"id", "messages", "report"} or {"id", "error"}. A cut is made only when it pays for the prompt cache that it breaks, or when the budget demands it. No undo record is written.',
  });
  const options = [
    ...policyFlags("compact").filter(({ long = "" }) => !ONLY_FOR_FILES.includes(long)),
    ...inputFlags().filter(({ long = "" }) => INPUT_FLAGS.includes(long)),
    ...grouped("Output:", [new Option("--discard", "store nothing of what is cut")]),
  ];
  for (const option of options) command.addOption(option);
}

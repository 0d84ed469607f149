import { type Command, Help, type Option } from "commander";

export interface HelpText {
  /** Command lines without the leading "ctxwin", the most useful first. */
  examples: readonly string[];
  /** The flags that `-h` shows, in this order. Without them, `-h` is the same as `--help`. */
  common?: readonly string[];
  /** A closing paragraph for `--help`. */
  notes?: string;
}

const SHORT_HELP_EXAMPLES = 2;

const exampleLines = (lines: readonly string[]): string[] => ["Examples:", ...lines.map((line) => `  ctxwin ${line}`)];

/** Fits a terminal of 80 columns and 24 rows. */
function shortHelp(command: Command, helper: Help, { examples, common = [] }: HelpText): string {
  const options = common.flatMap((flag): Option[] => command.options.filter(({ long }) => long === flag));
  const width = Math.max(...options.map(({ flags }) => flags.length));
  return [
    `Usage: ${helper.commandUsage(command)}`,
    "",
    command.description(),
    "",
    ...options.map((option) => helper.formatItem(option.flags, width, helper.optionDescription(option), helper)),
    "",
    ...exampleLines(examples.slice(0, SHORT_HELP_EXAMPLES)),
    "",
    `"ctxwin ${command.name()} --help" lists every option.\n`,
  ].join("\n");
}

function fullHelp(command: Command, helper: Help, { examples, notes }: HelpText): string {
  const closing = notes ? ["", helper.boxWrap(notes, helper.helpWidth ?? 80)] : [];
  return `${[Help.prototype.formatHelp.call(helper, command, helper), ...exampleLines(examples), ...closing].join("\n")}\n`;
}

/** One line for each command, so that the list fits one screen. */
export function addProgramHelp(program: Command, { examples, notes = "" }: HelpText): void {
  program.configureHelp({
    formatHelp(shown, helper) {
      // A subcommand inherits these settings until it is given its own.
      if (shown !== program) return Help.prototype.formatHelp.call(helper, shown, helper);
      const width = Math.max(...program.commands.map((command) => command.name().length));
      return [
        `Usage: ${helper.commandUsage(program)}`,
        program.description(),
        "",
        "Commands:",
        ...program.commands.map((command) => helper.formatItem(command.name(), width, command.description(), helper)),
        "",
        ...exampleLines(examples),
        "",
        '"ctxwin COMMAND -h" shows its options, and "ctxwin --version" the version.',
        `${notes}\n`,
      ].join("\n");
    },
  });
}

export function addHelp(command: Command, text: HelpText): Command {
  if (text.common) command.helpOption("-h, --help", "show the common options (-h), or all of them (--help)");
  return command.configureHelp({
    formatHelp(shown, helper) {
      // A subcommand inherits these settings until it is given its own.
      if (shown !== command) return Help.prototype.formatHelp.call(helper, shown, helper);
      return (text.common && command.args.includes("-h") ? shortHelp : fullHelp)(command, helper, text);
    },
  });
}

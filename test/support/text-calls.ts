// How agents write calls and results as text. Nothing here comes from src.

export interface TextStyle {
  name: string;
  /** What the report calls it. */
  reported: string;
  system: string;
  call(command: string): string;
  /** What stands before and after a result. */
  wrapper: [string, string];
  /** The role of a result, if not "user". */
  role?: string;
}

const functionTag = {
  reported: "<function=…>",
  system: "Call a function like this:\n<function=example>\n<parameter=name>value</parameter>\n</function>",
  call: (command: string) => `<function=bash>\n<parameter=command>${command}</parameter>\n</function>`,
};
const hermes = {
  reported: "<tool_call>",
  system: "Put each call within <tool_call></tool_call> tags.",
  call: (command: string) => `<tool_call>\n${JSON.stringify({ name: "bash", arguments: { command } })}\n</tool_call>`,
};
const fenced = (language: string) => ({
  reported: "fenced commands",
  system: "Reply with a THOUGHT and exactly one command in a code block.",
  call: (command: string) => `\`\`\`${language}\n${command}\n\`\`\``,
});

export const TEXT_STYLES: TextStyle[] = [
  { name: "SWE-smith", ...functionTag, wrapper: ["OBSERVATION:\n", ""] },
  { name: "OpenHands", ...functionTag, wrapper: ["EXECUTION RESULT of [bash]:\n", ""] },
  {
    name: "Qwen3-Coder",
    ...functionTag,
    call: (command) => `<tool_call>\n${functionTag.call(command)}\n</tool_call>`,
    wrapper: ["<tool_response>\n", "\n</tool_response>"],
  },
  { name: "Hermes", ...hermes, wrapper: ["<tool_response>\n", "\n</tool_response>"] },
  { name: "Hermes with a tool role", ...hermes, wrapper: ["<tool_response>\n", "\n</tool_response>"], role: "tool" },
  {
    name: "GLM",
    ...hermes,
    call: (command) => `<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>${command}</arg_value>\n</tool_call>`,
    wrapper: ["<tool_response>\n", "\n</tool_response>"],
  },
  {
    name: "Cline",
    reported: "<tool_name>",
    system: "Tool use is formatted with XML tags.",
    call: (command) => `<execute_command>\n<command>${command}</command>\n</execute_command>`,
    wrapper: ["[execute_command for 'ls'] Result:\n", ""],
  },
  { name: "mini-swe-agent", ...fenced("bash"), wrapper: ["<returncode>0</returncode>\n<output>\n", "\n</output>"] },
  { name: "SWE-agent", ...fenced(""), wrapper: ["", "\n(Open file: n/a)\n(Current directory: /repo)\nbash-$"] },
  { name: "fenced commands with observations", ...fenced("sh"), wrapper: ["Observation: ", ""] },
];

export const BARE_RESULTS: TextStyle = { name: "bare results", ...functionTag, wrapper: ["", ""] };

export interface Turn {
  role: string;
  content: string;
}

export const PERSON = "Also keep the old flag working, please. ".repeat(9);
export const outputOf = (round: number) => `${`output ${round}, a line of it\n`.repeat(30)}end`;

/** A task, `rounds` calls with their results, an answer, and a person's reply to that. */
export function textLoop({ system, call, wrapper: [head, tail], role = "user" }: TextStyle, rounds: number): Turn[] {
  const steps = Array.from({ length: rounds }, (_, round) => [
    { role: "assistant", content: (round % 2 ? "" : `Thought ${round}.\n\n`) + call(`run ${round}; `.repeat(40)) },
    { role, content: head + outputOf(round) + tail },
  ]);
  return [
    { role: "system", content: system },
    { role: "user", content: "Fix the bug." },
    ...steps.flat(),
    { role: "assistant", content: "Fixed." },
    { role: "user", content: PERSON },
    { role: "assistant", content: "It does." },
  ];
}

import * as z from "zod/mini";
import { CtxwinError } from "../errors.js";
import { valueAt } from "../json/value.js";
import { RULE_NAMES } from "../rules/index.js";
import { SEVERITIES } from "../rules/rule.js";
import { label } from "../text.js";
import { asPrefix } from "../transcript/spill-names.js";
import { OPTIONS, type OptionDefinition, optionSections, type PATH_KEYS, type ValueKind } from "./option-table.js";
import { type CheckedOptions, type Config, PRUNE_MODES } from "./options.js";
import { isTokenizerFile, TOKENIZER_NAMES } from "./tokenizer.js";

// Each schema's error text says what is allowed. `check` adds the key and the value.

const PERCENTAGE = /^(?=.*[1-9])(?:100|\d{1,2}(?:\.\d+)?)%$/;
const BUDGETS = "a positive number of tokens, such as 20000 or 20k, or a share up to 100%";
const MULTIPLIERS: Record<string, number> = { k: 1e3, m: 1e6 };

function expandAmount(value: unknown): unknown {
  const [, digits, unit = ""] = (typeof value === "string" && /^(\d+(?:\.\d+)?)([km]?)$/i.exec(value)) || [];
  return digits === undefined ? value : Math.round(Number(digits) * (MULTIPLIERS[unit.toLowerCase()] ?? 1));
}

const integer = (min: number, allowed = `an integer of at least ${min}`) => z.int(allowed).check(z.gte(min, allowed));
const oneOf = <const Names extends readonly string[]>(names: Names) => z.enum(names, `one of ${names.join(", ")}`);
const keys = <Shape extends z.core.$ZodShape>(shape: Shape) =>
  z.strictObject(shape, `the keys ${Object.keys(shape).join(", ")}`);
const section = <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(keys(shape));

const text = z.string("text");
const amount = z.pipe(z.transform(expandAmount), integer(1, "a positive number of tokens, such as 20000 or 20k"));
const toolRule = keys({ keepLast: integer(0), mode: z.optional(oneOf(PRUNE_MODES)), summary: z.optional(text) });
const toolRules = z.record(
  z.string(),
  z.union([integer(0), toolRule], "an integer of at least 0, or { keepLast, mode: stub | remove, summary }"),
  "a map from tool names to counts",
);

const KINDS: Record<Extract<ValueKind, string>, z.ZodMiniType> = {
  switch: z.boolean("true or false"),
  tokens: amount,
  budget: z.union([amount, z.string().check(z.regex(PERCENTAGE, BUDGETS))], BUDGETS),
  globs: z.array(z.string("a glob").check(z.minLength(1, "a glob")), "a list of globs"),
  limit: z.nullable(amount),
  name: z.string("a name").check(z.minLength(1, "a name")),
  names: z.array(z.string("a tool name"), "a list of tool names"),
  path: z.string("a path").check(z.minLength(1, "a path")),
  // Stubs must stay on one line and are also matched inside JSON arguments, so a prefix cannot have newlines or quotes.
  prefix: text.check(
    z.regex(/^[^\p{Cc}"]*$/u, "text without control characters or double quotes"),
    z.overwrite(asPrefix),
  ),
  tokenizer: z.custom(
    (value) => typeof value === "function" || isTokenizerFile(value) || TOKENIZER_NAMES.some((name) => name === value),
    `one of ${TOKENIZER_NAMES.join(", ")}, or the path of a tokenizer.json`,
  ),
  toolRules,
  severities: section(Object.fromEntries(RULE_NAMES.map((name) => [name, oneOf(SEVERITIES)]))),
};

function schemaOf({ value, orValue }: OptionDefinition): z.ZodMiniType {
  if (orValue) return z.literal([true, false, orValue], `true or false, or ${orValue}`);
  return typeof value === "string" ? KINDS[value] : typeof value === "number" ? integer(value) : oneOf(value);
}

const shape = [...optionSections()].map(([outer, members]): [string, z.ZodMiniType] => {
  const [[inner, first]] = members as [(typeof members)[number]];
  if (inner === undefined) return [outer, schemaOf(first)];
  const group = section(Object.fromEntries(members.map(([name, option]) => [name, schemaOf(option)])));
  return [outer, first.off ? z.nullable(group) : group];
});
const optionsSchema = section(Object.fromEntries(shape));

const patterns = z.pipe(
  z.transform((value) => (typeof value === "string" ? [value] : value)),
  KINDS.globs,
);
const forEachFile = shape
  .filter(([outer]) => !OPTIONS.some(({ key, wholeRun }) => wholeRun && key === outer))
  .map(([outer, schema]) => [outer, z.optional(schema)]);
const override = keys({ files: patterns, excludedFiles: z.optional(patterns), ...Object.fromEntries(forEachFile) });
const byPath: Record<keyof typeof PATH_KEYS, z.ZodMiniType> = {
  ignore: patterns,
  overrides: z.array(override, "a list, each entry with files and the settings for them"),
};
const configSchema = section({ ...Object.fromEntries(shape), ...byPath });

/** Options that the schema refuses. */
export class InvalidOptionsError extends CtxwinError {
  override name = "InvalidOptionsError";
}

/** Gives a dotted key's name as the user wrote it, such as its flag. */
type NameOf = (key: string) => string;

/** The one check for config files, flags and library options. */
function check(schema: z.ZodMiniType, input: unknown, nameOf: NameOf): unknown {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    const path = issue.path.map(String);
    const unknown = issue.code === "unrecognized_keys" ? issue.keys[0] : undefined;
    const name = label(nameOf([...path, ...(unknown === undefined ? [] : [unknown])].join(".")), 400);
    if (unknown !== undefined) return `${name} is not known. Allowed here: ${issue.message}`;
    const value = valueAt(input, path);
    if (value === undefined && name) return `${name} is missing. Allowed: ${issue.message}`;
    const shown = typeof value === "object" || typeof value === "string" ? JSON.stringify(value) : String(value);
    return `${name || "the options"} cannot be ${label(shown)}. Allowed: ${issue.message}`;
  });
  throw new InvalidOptionsError(`${problems.join("; ")}.`);
}

export const checkOptions = (input: unknown, nameOf: NameOf = (key) => key): CheckedOptions =>
  check(optionsSchema, input, nameOf) as CheckedOptions;

export const checkConfig = (input: unknown, nameOf: NameOf): Config => check(configSchema, input, nameOf) as Config;

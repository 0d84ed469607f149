export function o200k(): {
  countTokens(text: string, options: { disallowedSpecial: Set<string> }): number;
};
export function huggingFace(): {
  Tokenizer: new (definition: object, config: object) => { tokenize(text: string): string[] };
};
export function jinja(): {
  Template: new (source: string) => { render(variables: Record<string, unknown>): string };
};

import type { ProviderName } from "../../src/tables/providers.js";
import { callOf, calls, result, say, step, user } from "../support/sketch.js";

export interface ProviderCase {
  name: string;
  rule: string;
  provider: ProviderName;
  lines: unknown[];
  /** Just inside the limit. */
  twin: unknown[];
  /** What the repaired text must hold. */
  repaired: RegExp;
  spills?: number;
}

/** A header is all that is read of an image. */
export function png(width: number, height: number, bytes = 64): string {
  const data = Buffer.alloc(bytes);
  data.write("89504e470d0a1a0a0000000d49484452", "hex");
  data.writeUInt32BE(width, 16);
  data.writeUInt32BE(height, 20);
  return data.toString("base64");
}

export const pdf = (pages: number) =>
  btoa(`%PDF-1.4\n1 0 obj\n<< /Type /Pages /Count ${pages} >>\nendobj\n${"<< /Type /Page >>\n".repeat(pages)}%%EOF`);

export const image = (data: string, media_type = "image/png") => ({
  type: "image",
  source: { type: "base64", media_type, data },
});
export const document = (data: string) => ({ ...image(data, "application/pdf"), type: "document" });
const text = (words: string, more = {}) => ({ type: "text", text: words, ...more });
export const showing = (...blocks: unknown[]) => [{ role: "user", content: [text("look"), ...blocks] }];
const replying = (...content: unknown[]) => [user("go"), { role: "assistant", content }];
const using = (id: string, input: unknown = {}) => [
  ...replying({ type: "tool_use", id, name: "read", input }),
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: "1" }] },
];
const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));
const icons = (count: number) => times(count, (index) => image(png(index + 1, 1)));
const heavy = (count: number) => showing(...times(count, (index) => image(png(index + 1, 1, 7_000_000))));
const marked = (count: number) =>
  showing(
    ...times(count, (index) => text(`mark ${index}`, { cache_control: { type: "ephemeral" } })),
    image(png(1, 1)),
  );

const turn = (role: string, ...parts: unknown[]) => ({ role, parts });
const invoke = (name: string, more = {}) => ({ functionCall: { name, args: {} }, ...more });
const answer = (name: string) => ({ functionResponse: { name, response: { output: name } } });
const SIGNED = { thoughtSignature: "c2ln" };
const ASK = turn("user", { text: "go" });
const parallel = [ASK, turn("model", invoke("a", SIGNED), invoke("b"))];

const item = (id: string, name = "read") => [
  { type: "function_call", id: "fc_1", call_id: id, name, arguments: "{}" },
  { type: "function_call_output", call_id: id, output: "1" },
];
const rollout = (content: unknown) => [
  { type: "session_meta", payload: { id: "s", cwd: "/srv", model_provider: "openai" } },
  ...[user("go"), { type: "reasoning", summary: [], content }, say("ok")].map((payload) => ({
    type: "response_item",
    payload,
  })),
];
const SEARCH = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
const FOUND = { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [] };
const NINE = "abcdefgh1";

// biome-ignore format: one case to a row
export const PROVIDER_CASES: ProviderCase[] = [
  { name: "an image without data", rule: "media-data", provider: "anthropic",
    lines: showing(image("")), twin: showing(image(png(1, 1))), repaired: /an image was here/ },
  { name: "another provider's reasoning", rule: "foreign-reasoning", provider: "openai",
    lines: rollout([{ type: "reasoning_text", text: "hm" }]), twin: rollout(null), repaired: /^(?!.*reasoning).*"ok"/s },
  { name: "an image with too many pixels", rule: "media-size", provider: "anthropic", spills: 1,
    lines: showing(image(png(9, 8001))), twin: showing(image(png(9, 8000))), repaired: /\.png\] This was an image of 9 × 8001 px/ },
  { name: "an image with too many bytes", rule: "media-size", provider: "anthropic", spills: 1,
    lines: showing(image(png(9, 9, 7_864_323))), twin: showing(image(png(9, 9, 7_864_320))), repaired: /^.{1,400}$/s },
  { name: "a large image among many", rule: "media-count", provider: "anthropic", spills: 1,
    lines: showing(image(png(1, 2001)), ...icons(20)), twin: showing(image(png(1, 2001)), ...icons(19)), repaired: /1 × 2001/ },
  { name: "too many images", rule: "media-count", provider: "anthropic", spills: 2,
    lines: showing(...icons(602)), twin: showing(...icons(600)), repaired: /1 × 1 px.*2 × 1 px/ },
  { name: "a PDF with too many pages", rule: "media-count", provider: "anthropic", spills: 1,
    lines: showing(document(pdf(601))), twin: showing(document(pdf(600))), repaired: /\.pdf\] This was a PDF of 601 pages/ },
  { name: "a request that is too large", rule: "request-size", provider: "anthropic", spills: 1,
    lines: heavy(4), twin: heavy(3), repaired: /^.{1,300}1 × 1 px/ },
  { name: "a wrong label", rule: "media-type", provider: "anthropic",
    lines: showing(image(png(1, 1), "image/jpeg")), twin: showing(image(png(1, 1))), repaired: /"media_type":"image\/png"/ },
  { name: "an id with a dot", rule: "call-id", provider: "anthropic",
    lines: using("read.0"), twin: using("read-0"), repaired: /"id":"read_0".*"tool_use_id":"read_0"/s },
  { name: "an id whose plain form is taken", rule: "call-id", provider: "anthropic",
    lines: [...using("a_0"), ...using("a.0").slice(1)], twin: using("a_0"), repaired: /"id":"(a_0_\w{8})".*"tool_use_id":"\1"/s },
  { name: "an id of the wrong length", rule: "call-id", provider: "mistral",
    lines: [user("go"), ...step("call_1", "1")], twin: [user("go"), ...step(NINE, "1")], repaired: /"id":"(\w{9})".*"tool_call_id":"\1"/s },
  { name: "a tool name with a dot", rule: "tool-name", provider: "openai",
    lines: [user("go"), ...item("a", "fs.read")], twin: [user("go"), ...item("a")], repaired: /"name":"fs_read"/ },
  { name: "an input that is no object", rule: "invalid-arguments", provider: "anthropic",
    lines: using("a", "ls -l"), twin: using("a"), repaired: /"input":\{"arguments":"ls -l"\}/ },
  { name: "thinking without a signature", rule: "unsigned-thinking", provider: "anthropic",
    lines: replying({ type: "thinking", thinking: "hm" }, text("done")),
    twin: replying({ type: "thinking", thinking: "hm", signature: "c2ln" }, text("done")), repaired: /"content":\[\{"type":"text"/ },
  { name: "a call without a signature", rule: "unsigned-call", provider: "gemini",
    lines: [ASK, turn("model", invoke("a")), turn("user", answer("a"))],
    twin: [ASK, turn("model", invoke("a", SIGNED)), turn("user", answer("a"))], repaired: /skip_thought_signature_validator/ },
  { name: "a server tool without its result", rule: "server-pair", provider: "anthropic",
    lines: [...replying(SEARCH, text("done")), user("next")], twin: [...replying(SEARCH, FOUND, text("done")), user("next")],
    repaired: /"content":\[\{"type":"text"/ },
  { name: "parallel results in two turns", rule: "split-results", provider: "gemini",
    lines: [...parallel, turn("user", answer("a")), turn("user", answer("b"))],
    twin: [...parallel, turn("user", answer("a"), answer("b"))], repaired: /"output":"a".*"output":"b"/ },
  { name: "a prompt right after results", rule: "role-order", provider: "mistral",
    lines: [user("go"), ...step(NINE, "1"), user("next")], twin: [user("go"), ...step(NINE, "1"), say("ok"), user("next")],
    repaired: /"assistant".*no message was recorded here.*\n.*next/ },
  { name: "an empty list of calls", rule: "empty-calls", provider: "openai",
    lines: [user("go"), { ...say("done"), tool_calls: [] }], twin: [user("go"), calls(callOf("a")), result("a", "1")], repaired: /"done"\}/ },
  { name: "two items with one id", rule: "duplicate-item-id", provider: "openai",
    lines: [user("go"), ...item("a"), ...item("b")], twin: [user("go"), ...item("a")], repaired: /"id":"fc_1".*"id":"fc_1\w+"/s },
  { name: "five cache marks", rule: "cache-marks", provider: "anthropic",
    lines: marked(5), twin: marked(4), repaired: /"mark 0"\},.*"mark 1","cache_control"/ },
];

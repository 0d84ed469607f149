import { expect, test } from "vitest";
import { tokenCounter } from "../../src/policy/tokenizer.js";
import { estimateTokens } from "../../src/transcript/tokens.js";
import { assistant, cut, LOG, step, text, tokensIn, user } from "./support.js";

function image(width: number, height: number) {
  const bytes = Buffer.from("89504e470d0a1a0a0000000d4948445200000000000000000806000000", "hex");
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return { type: "image", source: { type: "base64", media_type: "image/png", data: bytes.toString("base64") } };
}

test.each([
  ["claude-opus-4-6", 1920, 1080, 1560],
  ["claude-opus-4-6", 200, 200, 64],
  ["claude-opus-4-7", 1920, 1080, 2691],
  ["claude-sonnet-5", 3840, 2160, 4784],
  [undefined, 1920, 1080, 1600],
])("for %s, an image of %i by %i is %i tokens", async (model, width, height, tokens) => {
  expect(await tokensIn([user(image(width, height))], { model })).toBe(tokens);
  const inResult = (content: unknown[]) => tokensIn([...step("a", content), { ...assistant(text("I see.")), model }]);
  expect((await inResult([image(width, height)])) - (await inResult([]))).toBe(tokens);
});

const SUMMARY = "The log was read.";

test.each([
  ["Anthropic's", (content: string) => ({ type: "compaction", content: content || null })],
  ["the AI SDK's", (content: string) => ({ ...text(content), providerOptions: { anthropic: { type: "compaction" } } })],
])("what comes before %s compaction block is neither counted nor cut", async (name, block) => {
  const format = name === "Anthropic's" ? "anthropic" : "ai-sdk";
  const history = (summary: string) => [
    user(text(LOG)),
    assistant(text(LOG)),
    user(text(LOG)),
    assistant(block(summary)),
    user(text("Next")),
  ];
  expect(await tokensIn(history(SUMMARY), { format })).toBe(estimateTokens(SUMMARY) + 1);
  expect(await tokensIn(history(""), { format })).toBe(3 * estimateTokens(LOG) + 1);
  expect(await cut(history(SUMMARY), { format, budget: 100 })).toEqual(history(SUMMARY));
  expect(await cut(history(SUMMARY), { format, slimHistory: true })).toEqual(history(SUMMARY).slice(3));
});

const SAMPLES = {
  "simplified Chinese": "今天早上的构建失败了，原因是测试服务器的证书已经过期。请更新证书，然后重新运行全部测试。",
  "traditional Chinese": "今天早上的建置失敗了，原因是測試伺服器的憑證已經過期。請更新憑證，然後重新執行全部測試。",
  Japanese: "今朝のビルドは、テストサーバーの証明書が期限切れだったため失敗しました。更新してから再実行してください。",
  Korean: "오늘 아침 빌드는 테스트 서버의 인증서가 만료되어 실패했습니다. 인증서를 갱신한 뒤 다시 실행하세요.",
};

test.each(Object.entries(SAMPLES))("the estimate of %s is within 1.5 times of o200k", (_, sample) => {
  const ratio = estimateTokens(sample) / tokenCounter("o200k")(sample);
  expect(Math.max(ratio, 1 / ratio)).toBeLessThan(1.5);
});

test("the eviction limit is four ASCII characters a token, and fewer Chinese ones", async () => {
  const isEvicted = async (content: string) =>
    JSON.stringify(await cut([user(text("Go.")), ...step("a", content)], { evict: { tokenLimit: 1500 } })).includes(
      "moved to",
    );
  const contents = ["a".repeat(6000), "a".repeat(6001), "字".repeat(2000), "字".repeat(2001)];
  expect(await Promise.all(contents.map(isEvicted))).toEqual([false, true, false, true]);
});

import { expect, test } from "vitest";
import { FORMATS } from "../../src/reading/formats.js";

// Detection skips such messages without asking the formats.
test.each(["system", "user", "assistant"])("no format claims a %s message that is only a string", (role) => {
  expect(FORMATS.filter((format) => format.claims({ role, content: "Hello." }))).toEqual([]);
});

import { expect, test } from "vitest";
import { PRESET_NAMES } from "../../src/policy/options.js";
import { PRESETS, resolvePolicy } from "../../src/policy/policy.js";

test.each(PRESET_NAMES)("%s is no more than its options", (preset) => {
  for (const more of [{}, { budget: 500 }, { provider: "deepseek" as const }]) {
    const written = resolvePolicy({ ...PRESETS[preset], ...more, preset: "none" });
    const named = resolvePolicy({ ...more, preset });
    expect({ ...written, preset }).toEqual(named);
  }
});

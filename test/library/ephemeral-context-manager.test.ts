import { expect, test } from "vitest";
import { EphemeralContextManager, ephemeral, InvalidOptionsError } from "../../src/index.js";

function tracking(keepLast: number, count: number) {
  const manager = new EphemeralContextManager<number>();
  manager.registerAction("state", keepLast);
  return { manager, tracked: Array.from({ length: count }, (_, index) => manager.trackResult("state", index)) };
}

test("registers by number or config, and the last registration wins", () => {
  const { manager } = tracking(3, 0);
  expect(manager.getConfig("state")).toEqual({ keepLast: 3 });
  manager.registerAction("shot", { keepLast: 1, summary: "gone" });
  manager.registerAction("state", 2);
  expect(manager.getRegisteredActions()).toEqual(["state", "shot"]);
  expect(["state", "shot"].map((name) => manager.getConfig(name))).toEqual([
    { keepLast: 2 },
    { keepLast: 1, summary: "gone" },
  ]);
  expect([manager.isEphemeral("shot"), manager.isEphemeral("other")]).toEqual([true, false]);
});

test.each([-1, 1.5, Number.NaN])("refuses a keepLast of %s", (keepLast) => {
  expect(() => tracking(keepLast, 0)).toThrow(InvalidOptionsError);
  expect(() => ephemeral({ keepLast })).toThrow(/keepLast.*an integer of at least 0/);
});

test("tracks results under distinct ids", () => {
  const { manager, tracked } = tracking(3, 4);
  expect(new Set(tracked.map(({ id }) => id)).size).toBe(4);
  expect(manager.getResults("state")).toEqual(tracked);
  expect(manager.getResult(tracked[2]?.id ?? "")).toMatchObject({ actionName: "state", result: 2 });
});

test.each([
  [3, 3, 0],
  [3, 4, 1],
  [2, 5, 3],
  [0, 2, 2],
])("with keepLast %i and %i results, the oldest %i go", (keepLast, count, stale) => {
  const { manager, tracked } = tracking(keepLast, count);
  expect(manager.getResultsToRemove("state")).toEqual(tracked.slice(0, stale).map(({ id }) => id));
  expect(manager.getResultCount("state")).toBe(count);
  expect(manager.pruneResults("state")).toEqual(tracked.slice(0, stale));
  expect(tracked.map(({ id }) => manager.getResult(id)).filter(Boolean)).toEqual(tracked.slice(stale));
  expect(manager.pruneResults("state")).toEqual([]);
});

test("pruneAll names the actions that lost results, and keeps unregistered ones", () => {
  const { manager, tracked } = tracking(1, 3);
  manager.registerAction("idle", 1);
  for (const result of [1, 2]) manager.trackResult("constructor", result);
  expect(manager.pruneAll()).toEqual({ state: tracked.slice(0, 2) });
  expect(manager.pruneResults("constructor")).toEqual([]);
  expect(Object.entries(manager.getStats())).toEqual([
    ["state", 1],
    ["constructor", 2],
  ]);
});

test("missing things are null or empty", () => {
  const { manager } = tracking(1, 1);
  expect([manager.getConfig("x"), manager.getResult("x"), manager.getResultCount("x")]).toEqual([null, null, 0]);
  expect([manager.getResults("x"), manager.getResultsToRemove("x"), manager.pruneResults("x")]).toEqual([[], [], []]);
});

test("summaries follow the action's template", () => {
  const { manager } = tracking(1, 0);
  manager.registerAction("shot", { keepLast: 1, summary: "{tool}: {count} gone" });
  expect(manager.generateSummary("state", 2)).toBe("2 older state results removed");
  expect(manager.generateSummary("shot", 5)).toBe("shot: 5 gone");
});

test("clearing forgets results and keeps registrations", () => {
  const { manager } = tracking(1, 2);
  manager.trackResult("other", 0);
  manager.clearResults("state");
  expect(manager.getStats()).toEqual({ other: 1 });
  manager.clearAll();
  expect([manager.getStats(), manager.getRegisteredActions()]).toEqual([{}, ["state"]]);
});

test("what it returns is a copy", () => {
  const { manager } = tracking(1, 2);
  manager.getResults("state").pop();
  Object.assign(manager.getConfig("state") ?? {}, { keepLast: 9 });
  expect(manager.pruneResults("state")).toMatchObject([{ result: 0 }]);
});

test("concurrent tools lose no result and prune none twice", async () => {
  const { manager } = tracking(3, 0);
  const tool = async (_: unknown, index: number) => {
    await new Promise(setImmediate);
    manager.trackResult("state", index);
    return manager.pruneResults("state").map(({ result }) => result);
  };
  expect((await Promise.all(Array.from({ length: 50 }, tool))).flat()).toEqual([...Array(47).keys()]);
});

test("registerFromMethod takes a marked function, and no other", () => {
  const manager = new EphemeralContextManager();
  const marked = ephemeral()(function screenshot() {});
  expect([manager.registerFromMethod(marked), manager.registerFromMethod(() => 0)]).toEqual([true, false]);
  expect([manager.getRegisteredActions(), manager.getConfig("screenshot")]).toEqual([["screenshot"], { keepLast: 1 }]);
});

import { asObject } from "../../json/value.js";
import type { Format } from "../format.js";
import { dialect } from "./dialect.js";
import { PiReader } from "./reader.js";

export const pi: Format = {
  name: "pi",
  isSession: true,
  traits: { adjacency: "strict", heals: ["unanswered-call", "lone-surrogate"] },
  dialect,
  reader: (parts) => new PiReader(parts),
  claims: (record) =>
    (record.type === "session" && "id" in record && ("cwd" in record || "version" in record)) ||
    (record.type === "message" && "role" in asObject(record.message)),
};

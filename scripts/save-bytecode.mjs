// Runs the command with this script's arguments, then saves the bytecode of every function that has run so far.
import { writeFileSync } from "node:fs";
import { bytecodePath, load } from "../bin/load.js";

writeFileSync(bytecodePath, "", { flag: "a" });
const script = load();
process.on("exit", () => writeFileSync(bytecodePath, script.createCachedData()));

// The process that the mod starts: a request on stdin, and its answer on stdout.
import { json } from "node:stream/consumers";
import { cut } from "./cut.js";
import type { CutRequest } from "./protocol.js";

process.stdout.write(JSON.stringify(await cut((await json(process.stdin)) as CutRequest)));

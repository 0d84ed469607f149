import fc from "fast-check";
import { splitterAgreement, textCallBounds } from "../reading/agreement.js";
import { agreement } from "./agreement.js";

// Usage: npm run fuzz -- [cases] [seed]
const [numRuns = 200_000, seed = Date.now()] = process.argv.slice(2).map(Number);
fc.assert(agreement, { numRuns, seed });
fc.assert(splitterAgreement, { numRuns, seed });
fc.assert(textCallBounds, { numRuns, seed });
console.log(`${numRuns} cases each for the splicer, the array splitter and text calls, with seed ${seed}: no fault`);

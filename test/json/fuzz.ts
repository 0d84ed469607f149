import fc from "fast-check";
import { agreement } from "./agreement.js";

// Usage: npm run fuzz -- [cases] [seed]
const [numRuns = 200_000, seed = Date.now()] = process.argv.slice(2).map(Number);
fc.assert(agreement, { numRuns, seed });
console.log(`${numRuns} cases with seed ${seed}: no disagreement`);

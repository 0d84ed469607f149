import fc from "fast-check";
import { agreement } from "./agreement.js";
import { sieveAgreement } from "./sieve-agreement.js";

// Usage: npm run fuzz -- [cases] [seed]
const [numRuns = 200_000, seed = Date.now()] = process.argv.slice(2).map(Number);
fc.assert(agreement, { numRuns, seed });
fc.assert(sieveAgreement, { numRuns, seed });
console.log(`${numRuns} cases each for the splicer and the sieve, with seed ${seed}: no disagreement`);

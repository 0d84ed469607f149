// Loads the bundle with the bytecode that the build saved, because compiling it takes longer than a small run.
// V8 ignores bytecode from another Node version, and compiles as usual.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const filename = join(__dirname, "../dist/main.cjs");
const bytecodePath = `${filename}.bytecode`;

function load() {
  const source = `(function (require, __filename) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData: readFileSync(bytecodePath) });
  script.runInThisContext()(require, filename);
  return script;
}

module.exports = { bytecodePath, load };

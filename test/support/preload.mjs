// Loaded into the command with --import. It brings about, at an exact point, what a test cannot time from outside.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { constants } from "node:os";
import tty from "node:tty";

const plan = JSON.parse(process.env.PRELOAD_PLAN);
const { appendFileSync, writeSync } = fs;
const { spawnSync } = await import("node:child_process");
const WRITES = ["openSync", "mkdirSync", "writeFileSync", "fsyncSync", "fchmodSync", "renameSync"];
const calls = [];

function fail(code, syscall) {
  throw Object.assign(new Error(code), { code, syscall, errno: -constants.errno[code] });
}

function act(name) {
  if (plan.signal) process.kill(process.pid, plan.signal);
  if (plan.error) fail(plan.error, name);
  if (plan.appendTo) appendFileSync(plan.appendTo, plan.text);
  if (plan.rival) spawnSync(process.execPath, [process.argv[1], ...plan.rival]);
}

let nested = false;
for (const name of WRITES) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (nested || (name === "openSync" && args[1] === "r")) return original(...args);
    nested = true;
    try {
      const isNew = name !== "mkdirSync" || !fs.existsSync(args[0]);
      // Permissions do not bind root.
      if (plan.readOnly && isNew && String(args[0]).startsWith(plan.readOnly)) fail("EACCES", name);
      if (calls.push(name === "renameSync" ? `${name} ${args[1]}` : name) === plan.at) act(name);
      return original(...args);
    } finally {
      nested = false;
    }
  };
}

if (plan.windows) {
  const { openSync, closeSync, renameSync } = fs;
  const open = new Map();
  fs.openSync = (path, ...rest) => {
    const fd = openSync(path, ...rest);
    open.set(fd, fs.realpathSync(path));
    return fd;
  };
  fs.closeSync = (fd) => {
    open.delete(fd);
    closeSync(fd);
  };
  fs.renameSync = (from, to) => {
    for (const path of open.values()) if (path === to || `${path}/`.startsWith(`${from}/`)) fail("EBUSY", "rename");
    renameSync(from, to);
  };
}

if (plan.columns) {
  tty.isatty = () => true;
  process.stdout.columns = plan.columns;
}
syncBuiltinESMExports();
process.on("exit", () => writeSync(3, JSON.stringify(calls)));

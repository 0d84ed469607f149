#!/usr/bin/env node
// Node 22 and later keep compiled code between runs, which shortens the start.
require("node:module").enableCompileCache?.();
if (process.env.CTXWIN_DEBUG) process.setSourceMapsEnabled(true);
require("../dist/main.cjs");

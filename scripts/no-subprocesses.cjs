// Stands in for node:child_process, which is slow to load. commander wants it only for subcommands that are
// separate programs, and ctxwin has none.
module.exports = {};

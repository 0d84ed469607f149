export { CtxwinError } from "./errors.js";
export { type Backend, FilesystemBackend, MemoryBackend } from "./library/backends.js";
export { type Compacted, compact, validate } from "./library/compact.js";
export { type ContextWindowConfig, ContextWindowStrategy } from "./library/context-window-strategy.js";
export { type EphemeralConfig, ephemeral } from "./library/ephemeral.js";
export { EphemeralContextManager, type TrackedResult } from "./library/ephemeral-context-manager.js";
export {
  InconsistentToolCallingHistoryError,
  InvalidContextWindowConfigError,
  InvalidTranscriptError,
} from "./library/errors.js";
export {
  LargeResultEvictionInterceptor,
  type LargeResultEvictionInterceptorBuilder,
  type ToolResult,
} from "./library/eviction-interceptor.js";
export type { CompactOptions } from "./library/options.js";
export { type Repaired, type RepairReport, repair } from "./library/repair.js";
export type { CompactReport } from "./library/report.js";
export { type SpillReader, type SpillReaderOptions, spillReader } from "./library/spill-reader.js";
export { type Compactor, createCompactor, type StepReport } from "./loop/compactor.js";
export type { CompactorOptions } from "./loop/options.js";
export type { PolicyOptions } from "./policy/options.js";
export { InvalidOptionsError } from "./policy/schema.js";
export type { Finding } from "./rules/check.js";

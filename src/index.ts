export { type Backend, FilesystemBackend, MemoryBackend } from "./agent/backends.js";
export { type Compacted, type CompactOptions, type CompactReport, compact, validate } from "./agent/compact.js";
export { type ContextWindowConfig, ContextWindowStrategy } from "./agent/context-window-strategy.js";
export { type EphemeralConfig, ephemeral } from "./agent/ephemeral.js";
export { EphemeralContextManager, type TrackedResult } from "./agent/ephemeral-context-manager.js";
export {
  InconsistentToolCallingHistoryError,
  InvalidContextWindowConfigError,
  InvalidTranscriptError,
} from "./agent/errors.js";
export {
  LargeResultEvictionInterceptor,
  type LargeResultEvictionInterceptorBuilder,
  type ToolResult,
} from "./agent/eviction-interceptor.js";
export { CtxwinError } from "./errors.js";
export type { PolicyOptions } from "./policy/options.js";
export { InvalidOptionsError } from "./policy/schema.js";
export type { Finding } from "./rules/check.js";

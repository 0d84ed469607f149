import type { Backend } from "../library/backends.js";
import { settingsFrom } from "../library/options.js";
import { type SpillReader, spillReader } from "../library/spill-reader.js";
import type { StepReport } from "../loop/compactor.js";
import type { CompactorOptions } from "../loop/options.js";
import { compactorsByModel } from "./compactors.js";

export interface MiddlewareOptions extends Omit<CompactorOptions, "format"> {
  /** Called with the report of each request, before it is sent. */
  onReport?(report: StepReport): void;
}

/** What every framework's entry point needs. */
interface Integration {
  compact<Message>(history: readonly Message[], model: string | undefined): Promise<Message[]>;
  /** The read-back tool, or none where the backend cannot be read. */
  readers: SpillReader[];
}

const isReadable = (backend: Backend | null): backend is Backend & Required<Pick<Backend, "read">> =>
  typeof backend?.read === "function";

export function integration(format: string, { onReport, cachePrices, ...options }: MiddlewareOptions): Integration {
  const { backend } = settingsFrom(options);
  const compactorFor = compactorsByModel({ ...options, cachePrices, format, backend, spillDir: undefined });
  return {
    async compact(history, model) {
      // The option wins, since a framework may know only a deployment's name.
      const { messages, report } = await compactorFor(options.model ? undefined : model).compact(history);
      onReport?.(report);
      return messages;
    },
    readers: isReadable(backend) ? [spillReader(backend)] : [],
  };
}

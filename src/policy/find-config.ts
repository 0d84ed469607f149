import { any as findUp } from "empathic/find";

export const CONFIG_NAMES = ["ctxwin.config.yaml", "ctxwin.config.yml", "ctxwin.config.json"] as const;

/** The nearest config file, in this folder or one above it. */
export const findConfigFrom = (cwd: string): string | undefined => findUp([...CONFIG_NAMES], { cwd });

export const SEVERITIES = ["error", "warning", "off"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The severities that the user has set, by rule name. */
export type Severities = Readonly<Record<string, Severity | undefined>>;

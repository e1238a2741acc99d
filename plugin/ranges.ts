import type { Settings } from './protocol.generated.ts'

export type NumericSetting = { [Name in keyof Settings]: Settings[Name] extends number ? Name : never }[keyof Settings]

/** The least and the most that each whole-number setting takes. The host half enforces them; the page explains them. */
export const RANGES: Record<NumericSetting, readonly [min: number, max: number]> = {
  maxContinues: [0, 1000],
  maxRuns: [1, 10_000],
  history: [1, 100_000_000],
  maxDepth: [1, 64],
  maxActiveSubagents: [1, 1024],
  readyTimeoutMs: [1000, 600_000],
  maxWaitMs: [1000, 3_600_000],
  maxLetters: [1, 100_000],
  maxHops: [1, 100_000],
}

import z from '@deepseek-ai/schemastery'
import { defaultSettings as defaults, type Settings } from '../protocol.generated.ts'

const whole = (min: number, max: number) => z.natural().min(min).max(max)
const texts = () => z.array(z.string())

const price = z.object({
  model: z.string().required(),
  input: z.number().min(0).required(),
  output: z.number().min(0).required(),
  cached: z.number().min(0),
})

const fields: Record<keyof Settings, z> = {
  autoContinue: z.boolean(),
  continueText: z.string(),
  maxContinues: whole(0, 1000),
  fallbackModels: texts(),
  retryPatterns: texts(),
  pinOwnTurns: z.boolean(),
  pipelineTools: z.boolean(),
  maxRuns: whole(1, 10_000),
  history: whole(1, 100_000_000),
  maxDepth: whole(1, 64),
  maxActiveSubagents: whole(1, 1024),
  readyTimeoutMs: whole(1000, 600_000),
  maxWaitMs: whole(1000, 3_600_000),
  delivery: z.union(['queue', 'steer']),
  maxLetters: whole(1, 100_000),
  maxHops: whole(1, 100_000),
  prices: z.array(price),
}

const names = Object.keys(fields) as (keyof Settings)[]

/** Volatile fields change without reloading the plugin, so no run is disturbed. */
export const Config = z.object(
  Object.fromEntries(names.map((name) => [name, fields[name].default(defaults[name]).volatile()])),
)

export type LiveSettings = { [Name in keyof Settings]: { get(): Settings[Name] } }

export const currentSettings = (live: LiveSettings): Settings =>
  Object.fromEntries(names.map((name) => [name, live[name].get()])) as Settings

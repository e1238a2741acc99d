import z from '@deepseek-ai/schemastery'
import { defaultSettings as defaults, type Settings } from '../protocol.generated.ts'
import { RANGES } from '../ranges.ts'

const whole = ([min, max]: readonly [number, number]) => z.natural().min(min).max(max)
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
  maxContinues: whole(RANGES.maxContinues),
  fallbackModels: texts(),
  retryPatterns: texts(),
  pinOwnTurns: z.boolean(),
  pipelineTools: z.boolean(),
  maxRuns: whole(RANGES.maxRuns),
  history: whole(RANGES.history),
  maxDepth: whole(RANGES.maxDepth),
  maxActiveSubagents: whole(RANGES.maxActiveSubagents),
  readyTimeoutMs: whole(RANGES.readyTimeoutMs),
  maxWaitMs: whole(RANGES.maxWaitMs),
  delivery: z.union(['queue', 'steer']),
  maxLetters: whole(RANGES.maxLetters),
  maxHops: whole(RANGES.maxHops),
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

// The models, steps and files that specs build their flows from.
import { chain } from './runs.ts'

export const FLASH = 'deepseek-flash'
export const PRO = 'deepseek-v4-pro'
export const official = (model: string): string => `deepseek-official/${model}`

export const prompt = (text: string, more: object = {}): object => ({ kind: 'prompt', text, ...more })
/** A plain model call. */
export const ask = (text: string, more: object = {}): object => ({ kind: 'agent', tools: [], text, ...more })

/** Three model calls, each on the output of the one before. */
export const article = (): object => ({
  steps: chain({ outline: ask('outline'), draft: ask('draft {last.output}'), polish: ask('polish {last.output}') }),
})

/** A PNG file, in base64. */
export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

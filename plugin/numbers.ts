// Whole numbers that JavaScript would round, such as 19-digit ids, on their way between the engine and its callers.

import type { Words } from './protocol.generated.ts'
import * as words from './words.generated.ts'

declare global {
  interface JSON {
    /** Absent in older browsers. */
    rawJSON?(text: string): unknown
  }
}

/** Stands where such a number would, and is written to JSON as that number. */
export interface LongNumber {
  toJSON(): unknown
  toString(): string
}

const MAY_HOLD_ONE = /\d{16}|\de\+?\d/i

const mayBeRounded = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value)

/** Each bundle has its own copy of this file, so there is no class to tell one by. */
export const isLongNumber = (value: unknown): value is LongNumber =>
  typeof value === 'object' &&
  value !== null &&
  'toJSON' in value &&
  Object.hasOwn(value, 'toString') &&
  typeof value.toJSON === 'function'

function exact(_key: string, value: unknown, context?: { source?: string }): unknown {
  const digits = context?.source
  if (digits === undefined || !mayBeRounded(value)) return value
  return { toJSON: () => JSON.rawJSON?.(digits), toString: () => digits } satisfies LongNumber
}

export const parseExact = <Value>(json: string): Value => JSON.parse(json, MAY_HOLD_ONE.test(json) ? exact : undefined)

/** Why a value cannot be passed on, if it holds a number whose last digits may be lost already. */
export function roundingIn(value: unknown, path = ''): Words | undefined {
  if (mayBeRounded(value)) return words.roundedNumber({ path, value: String(value) })
  if (typeof value !== 'object' || value === null) return undefined
  for (const [key, part] of Object.entries(value)) {
    const why = roundingIn(part, path ? `${path}.${key}` : key)
    if (why) return why
  }
  return undefined
}

/** For a reader that would round them: the value with each long number as text. */
export function withDigitsAsText<Value>(value: Value): Value {
  if (isLongNumber(value)) return String(value) as Value
  if (Array.isArray(value)) return value.map(withDigitsAsText) as Value
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withDigitsAsText(part)])) as Value
}

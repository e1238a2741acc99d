import { roundingIn, withDigitsAsText } from '../../numbers.ts'
import { CodedError } from '../fault.ts'

export function refuseRounded(given: unknown): void {
  const why = roundingIn(given)
  if (why) throw new CodedError('rounded-number', why)
}

/** Serves a caller whose values are JavaScript's own, which cannot hold a very long number either way. */
export async function inPlainValues<Reply>(given: unknown, ask: () => Promise<Reply>): Promise<Reply> {
  refuseRounded(given)
  return withDigitsAsText(await ask())
}

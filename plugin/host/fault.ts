import type { Fault, Words } from '../protocol.generated.ts'

/** An error with a code that the engine, the page or a user can act on. */
export class CodedError extends Error {
  constructor(
    readonly code: string,
    readonly words: Words,
  ) {
    super(words.message)
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** An error of DSH's or of the system's is passed on in its own words. */
export const wordsOf = (error: unknown): Words =>
  error instanceof CodedError ? error.words : { message: messageOf(error) }

export const codeOf = (error: unknown): unknown => (error instanceof Error && 'code' in error ? error.code : undefined)

export const faultOf = (error: unknown): Fault => ({
  code: error instanceof CodedError ? error.code : 'host-error',
  ...wordsOf(error),
})

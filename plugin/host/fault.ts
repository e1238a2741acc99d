import type { Fault } from '../protocol.generated.ts'

/** An error with a code that the engine, the page or a user can act on. */
export class CodedError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message)
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const codeOf = (error: unknown): unknown => (error instanceof Error && 'code' in error ? error.code : undefined)

export const faultOf = (error: unknown): Fault => ({
  code: error instanceof CodedError ? error.code : 'host-error',
  message: messageOf(error),
})

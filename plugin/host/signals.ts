import { addAbortListener } from 'node:events'

/** Waits for the promise, or throws as soon as the signal aborts. */
export async function orAbort<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const aborted = Promise.withResolvers<never>()
  const listener = addAbortListener(signal, () => aborted.reject(signal.reason))
  try {
    const value = await Promise.race([promise, aborted.promise])
    signal.throwIfAborted()
    return value
  } finally {
    listener[Symbol.dispose]()
  }
}

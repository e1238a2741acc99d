// Requests and live queries to the engine, over DSH's own authenticated connection.
import { useEffect, useState } from 'react'
import { parseExact, roundingIn } from '../../numbers.ts'
import type { Fault, Methods } from '../../protocol.generated.ts'
import { type Result, service } from './dsh.ts'
import { askAboutQueues, questionFor } from './queues.ts'

export type Method = keyof Methods
export type Params<M extends Method> = Methods[M]['params']
export type Reply<M extends Method> = Methods[M]['reply']

const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 4000

export class EngineError extends Error {
  constructor(readonly fault: Fault) {
    super(fault.message)
  }
}

export const toFault = (error: unknown): Fault =>
  error instanceof EngineError
    ? error.fault
    : { code: 'internal', message: error instanceof Error ? error.message : String(error) }

const LOST: Fault = {
  code: 'connection-lost',
  message: 'The connection to DSH is lost. Reconnecting…',
  messageZh: '与 DSH 的连接已断开，正在重连…',
}

function need<Name extends 'connection' | 'remote'>(name: Name) {
  const found = service(name)
  if (!found) throw new Error(`DSH has no ${name} service`)
  return found
}

/** DSH takes strict JSON, which has no `undefined`. */
const envelope = (request: object): object => ({ args: { request: JSON.parse(JSON.stringify(request)) } })

export const openStream = <T>(endpoint: string, request: object, signal: AbortSignal): AsyncIterable<T> =>
  need('remote').openRemoteStream<T>(endpoint, envelope(request), signal)

/** Calls a method of the host half. */
export async function invoke<T>(endpoint: string, request: object): Promise<T> {
  let answer: Result<T>
  try {
    const carried = await need('connection').rpc.call<typeof answer>('/api', endpoint, envelope(request))
    answer = carried.ok ? carried.value : carried
  } catch {
    answer = { ok: false, error: LOST }
  }
  if (!answer.ok) throw new EngineError(answer.error)
  return answer.value
}

/** Hears each new answer until the returned function is called. A broken stream is reopened, from a whole answer. */
export function follow<T>(endpoint: string, request: object, onAnswer: (answer: Result<T>) => void): () => void {
  const stopper = new AbortController()
  const { signal } = stopper
  const listen = async () => {
    for (let delay = FIRST_RETRY_MS; !signal.aborted; delay = Math.min(delay * 2, LONGEST_RETRY_MS)) {
      try {
        for await (const answer of openStream<Result<T>>(endpoint, request, signal)) {
          if (answer.ok) delay = FIRST_RETRY_MS
          if (!signal.aborted) onAnswer(answer)
        }
      } catch {
        if (!signal.aborted) onAnswer({ ok: false, error: LOST })
      }
      await new Promise((resolve) => setTimeout(resolve, delay))
    }
  }
  void listen()
  return () => stopper.abort()
}

/** Params and answers travel as JSON text, in which DSH rounds no number. */
export async function call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
  const why = roundingIn(params)
  if (why) throw new EngineError({ code: 'rounded-number', ...why })
  try {
    return parseExact(await invoke('turnwise/call', { method, json: JSON.stringify(params) }))
  } catch (error) {
    const question = questionFor(method, params, toFault(error))
    const choice = question ? await askAboutQueues(question) : 'cancelled'
    if (choice === 'cancelled') throw error
    return call(method, choice === 'local' ? { ...params, local: true } : params)
  }
}

export const watch = <M extends Method>(
  method: M,
  params: Params<M>,
  onAnswer: (answer: Result<Reply<M>>) => void,
): (() => void) =>
  follow<string>('turnwise/watch', { method, json: JSON.stringify(params) }, (answer) =>
    onAnswer(answer.ok ? { ok: true, value: parseExact(answer.value) } : answer),
  )

export interface Live<T> {
  value?: T
  error?: Fault
}

/** True for a fault that says nothing about the thing asked for, and passes by itself. */
export const isOutage = (fault: Fault): boolean => ['connection-lost', 'engine-unavailable'].includes(fault.code)

/** The engine's current answer. Through an outage, the last value stays beside the error. */
export function useLive<M extends Method>(method: M, params: Params<M> | null): Live<Reply<M>> {
  const query = params && JSON.stringify([method, params])
  const [held, setHeld] = useState<Live<Reply<M>> & { query?: string }>({})
  useEffect(() => {
    if (!query) return
    const [name, args]: [M, Params<M>] = parseExact(query)
    return watch(name, args, (answer) =>
      setHeld((before) => {
        if (answer.ok) return { query, value: answer.value }
        const keeps = before.query === query && isOutage(answer.error)
        return { query, error: answer.error, value: keeps ? before.value : undefined }
      }),
    )
  }, [query])
  return held.query === query ? held : {}
}

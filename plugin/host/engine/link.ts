import { Readable, type Writable } from 'node:stream'
import {
  createJSONRPCErrorResponse,
  JSONRPCClient,
  JSONRPCErrorException,
  JSONRPCServer,
  JSONRPCServerAndClient,
} from 'json-rpc-2.0'
import { parseExact } from '../../numbers.ts'
import type { Fault, HostMethods, Methods, Words } from '../../protocol.generated.ts'
import { CodedError, faultOf, messageOf } from '../fault.ts'

export type Handlers = {
  [Name in keyof HostMethods]: (
    params: HostMethods[Name]['params'],
  ) => HostMethods[Name]['reply'] | Promise<HostMethods[Name]['reply']>
}

export type Call = <Name extends keyof Methods>(
  method: Name,
  params: Methods[Name]['params'],
) => Promise<Methods[Name]['reply']>

export type Answer = { ok: true; value: unknown } | { ok: false; error: Fault }

/** A byte stream to an engine. */
export interface Pipe {
  input: Readable
  output: Writable
  /** Resolves, with the reason, once the engine is gone. */
  ended: Promise<Words>
  close(): Promise<void>
}

const APPLICATION_ERROR = -32000

function forEngine(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return JSON.rawJSON?.(String(value))
  // Half a surrogate pair, as a cut reply can end in, is not text to the engine.
  return typeof value === 'string' ? value.toWellFormed() : value
}

/** `node:readline` would also break lines at U+2028, which JSON leaves unescaped. */
function onLines(input: Readable, take: (line: string) => void): void {
  let begun = ''
  input.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n')
    lines[0] = begun + lines[0]
    begun = lines.pop() ?? ''
    for (const line of lines) take(line)
  })
}

/** JSON-RPC with one engine process, for as long as it lives. */
export class Link {
  /** Resolves once every open request and watch has been failed. */
  readonly lost: Promise<CodedError>
  private fault: CodedError | undefined
  private readonly rpc: JSONRPCServerAndClient
  private readonly watches = new Map<number, Readable>()
  private lastWatch = 0

  constructor(
    readonly pipe: Pipe,
    handlers: Handlers,
    warn: (message: string) => void,
  ) {
    // A handler's fault goes to the engine, which reports it.
    const server = new JSONRPCServer({ errorListener: () => {} })
    server.mapErrorToJSONRPCErrorResponse = (id, error) => {
      const { message, ...data } = faultOf(error)
      return createJSONRPCErrorResponse(id, APPLICATION_ERROR, message, data)
    }
    for (const [name, handler] of Object.entries(handlers)) server.addMethod(name, handler)
    server.addMethod('watch.item', ({ watch, value = null, error }) => {
      this.watches.get(watch)?.push(error ? { ok: false, error } : { ok: true, value })
    })
    const client = new JSONRPCClient((message) => {
      if (pipe.output.writable) pipe.output.write(`${JSON.stringify(message, forEngine)}\n`)
    })
    this.rpc = new JSONRPCServerAndClient(server, client, { errorListener: warn })

    const receive = async (line: string) => this.rpc.receiveAndSend(parseExact(line))
    onLines(pipe.input, (line) => receive(line).catch((error) => warn(`Bad line from the engine: ${messageOf(error)}`)))
    // `ended` tells why a write failed.
    pipe.output.on('error', () => {})
    this.lost = pipe.ended.then((reason) => {
      this.fault = new CodedError('engine-unavailable', reason)
      this.rpc.rejectAllPendingRequests(reason.message)
      for (const items of this.watches.values()) items.push({ ok: false, error: faultOf(this.fault) })
      return this.fault
    })
  }

  readonly call: Call = (method, params) => this.request(method, params)

  async request<Reply>(method: string, params: unknown): Promise<Reply> {
    if (this.fault) throw this.fault
    try {
      return await this.rpc.request(method, params)
    } catch (error) {
      if (!(error instanceof JSONRPCErrorException)) throw error
      if (this.fault && !error.data) throw this.fault
      const { code = 'bad-request', ...translation } = error.data ?? {}
      throw new CodedError(code, { message: error.message, ...translation })
    }
  }

  notify(method: string, params: unknown): void {
    this.rpc.notify(method, params)
  }

  /** The answers of a live query, until one is an error or the signal aborts. */
  async *watch(method: string, params: unknown, signal: AbortSignal): AsyncGenerator<Answer> {
    const watch = ++this.lastWatch
    const items = new Readable({ objectMode: true, read() {}, signal })
    // The reader may never ask for another item, so this cannot wait for the loop below.
    items
      .on('error', () => {})
      .on('close', () => {
        this.watches.delete(watch)
        this.notify('watch.close', { watch })
      })
    this.watches.set(watch, items)
    this.request('watch.open', { watch, method, params }).catch((error) =>
      items.push({ ok: false, error: faultOf(error) }),
    )
    for await (const item of items) {
      yield item
      if (!item.ok) return
    }
  }
}

import { setTimeout as sleep } from 'node:timers/promises'
import type { Notice } from '../../protocol.generated.ts'
import type { Environment } from '../dsh/environment.ts'
import { CodedError, faultOf, wordsOf } from '../fault.ts'
import { type Answer, type Call, type Handlers, Link } from './link.ts'
import { openPipe } from './pipes.ts'

const FIRST_PAUSE_MS = 100
const LONGEST_PAUSE_MS = 30_000
/** An engine that lived this long was not failing in a loop. */
const HEALTHY_MS = 10_000

interface Peer {
  dshHome: string
  handlers: Handlers
  /** The first requests to each new engine. Other callers wait until it is done. */
  greet(call: Call): Promise<void>
  onLoss(): void
}

/** Keeps an engine running. Calls wait for a restart, and fail at once while starting fails. */
export class Engine {
  private ready = Promise.withResolvers<Link>()
  private link: Link | undefined
  private readonly stopping = new AbortController()

  constructor(
    private readonly environment: Environment,
    private readonly logger: { warn(message: string): void },
  ) {}

  /** The `turnwise` command started this DSH for a run of its own, and is the engine. */
  get attached(): boolean {
    return Boolean(this.environment.invitation)
  }

  readonly call: Call = (method, params) => this.request(method, params)

  async request<Reply>(method: string, params: unknown): Promise<Reply> {
    return (await this.ready.promise).request(method, params)
  }

  async *watch(method: string, params: unknown, signal: AbortSignal): AsyncGenerator<Answer> {
    try {
      yield* (await this.ready.promise).watch(method, params, signal)
    } catch (error) {
      if (!signal.aborted) yield { ok: false, error: faultOf(error) }
    }
  }

  /** For DSH's log and for Turnwise's own, which it reaches as soon as there is an engine. */
  readonly warn = (message: string): void => {
    this.logger.warn(message)
    // If no engine can start, DSH's log alone has it.
    this.call('host.warn', { message }).catch(() => {})
  }

  tell(notice: Notice): void {
    this.link?.notify('host.notice', { notice })
  }

  /** Resolves when the engine has first come up or failed to. */
  firstAttempt(): Promise<unknown> {
    return this.ready.promise.catch(() => {})
  }

  async supervise(peer: Peer): Promise<void> {
    const { signal } = this.stopping
    for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const began = Date.now()
      const { fault, served } = await this.serve(peer)
      peer.onLoss()
      if (Date.now() - began > HEALTHY_MS) pause = FIRST_PAUSE_MS
      if (served) this.ready = Promise.withResolvers()
      if (!signal.aborted) this.warn(fault.message)
      if (!served || this.attached || signal.aborted) this.refuse(fault)
      if (this.attached) return
      await sleep(pause, undefined, { signal, ref: false }).catch(() => this.refuse(fault))
      if (!served && !signal.aborted) this.ready = Promise.withResolvers()
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort()
    await this.link?.pipe.close()
  }

  private async serve(peer: Peer): Promise<{ fault: CodedError; served: boolean }> {
    try {
      const link = new Link(openPipe(this.environment, peer.dshHome), peer.handlers, this.warn)
      this.link = link
      await peer.greet(link.call)
      this.ready.resolve(link)
      return { fault: await link.lost, served: true }
    } catch (error) {
      await this.link?.pipe.close()
      return { fault: new CodedError('engine-unavailable', wordsOf(error)), served: false }
    } finally {
      this.link = undefined
    }
  }

  private refuse(fault: CodedError): void {
    this.ready.promise.catch(() => {})
    this.ready.reject(fault)
  }
}

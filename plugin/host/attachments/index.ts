// Holds the files put on a question or approval card, and hands them to the model together with the answer.
import { EventEmitter, on, once } from 'node:events'
import { Remote, TypertRemoteService } from '@deepseek-ai/dsh-typert-protocol'
import { type CardRequest, type Context, OUTERMOST } from '../dsh/context.ts'
import type { Host } from '../host.ts'
import { Tray } from './tray.ts'
import type { Announcement, Fate, FileAddress, Staging, TrayView } from './wire.ts'

/** An approval's other outcomes mean that nobody answered. A dismissed question throws. */
const UNANSWERED: unknown[] = ['cancelled', 'unavailable']

const ok = <T>(value: T) => ({ ok: true, value })

export class CardAttachments extends TypertRemoteService {
  static inject = ['attachments', 'fileUploads']

  private readonly trays = new Map<string, Tray>()
  /** Emits a session's id when its trays change. */
  private readonly changes = new EventEmitter().setMaxListeners(0)

  constructor(ctx: Context, { host }: { host: Host }) {
    super(ctx, 'turnwiseAttachments')
    for (const event of ['user-questions/request', 'approval/request'] as const) {
      ctx.on(event, (request, next) => this.around(host, request, next), OUTERMOST)
    }
    ctx.effect(() => () => {
      for (const tray of this.trays.values()) tray.close()
    })
  }

  private async around(host: Host, { agent, signal, callId, wait }: CardRequest, ask: () => Promise<unknown>) {
    if (!agent) return ask()
    const changed = () => void this.changes.emit(agent.id)
    const tray = new Tray(host, agent, callId ?? wait?.callId, changed)
    const close = () => {
      tray.close()
      if (this.trays.delete(tray.id)) changed()
    }
    this.trays.set(tray.id, tray)
    signal?.addEventListener('abort', close)
    changed()
    try {
      const answer = await ask()
      if (!UNANSWERED.includes(answer)) await tray.send()
      return answer
    } finally {
      signal?.removeEventListener('abort', close)
      close()
    }
  }

  @Remote({ mode: 'stream' })
  async *watch(request: { session: string }, signal: AbortSignal) {
    const views = (): TrayView[] =>
      [...this.trays.values()].filter(({ agent }) => agent.id === request.session).map((tray) => tray.view())
    const changes = on(this.changes, request.session, { signal })
    yield ok(views())
    for await (const _ of changes) yield ok(views())
  }

  /** The file's place is kept for as long as this stream is open, so a page that goes away holds up no answer. */
  @Remote({ mode: 'stream' })
  async *announce(request: Announcement, signal: AbortSignal): AsyncGenerator<Fate | 'expected'> {
    const tray = this.trays.get(request.tray)
    if (!tray) return yield 'closed'
    if (tray.isFull) return yield 'full'
    const fate = Promise.race([tray.announce(request), once(signal, 'abort').then((): Fate => 'removed')])
    void fate.then(() => tray.abandon(request.id))
    yield 'expected'
    yield await fate
  }

  @Remote
  async stage(request: Staging) {
    await this.trays.get(request.tray)?.stage(request)
    return ok(null)
  }

  @Remote
  remove(request: FileAddress) {
    this.trays.get(request.tray)?.remove(request.id)
    return ok(null)
  }
}

import { randomUUID } from 'node:crypto'
import { limits } from '../../protocol.generated.ts'
import { need } from '../dsh/context.ts'
import type { Agent } from '../dsh/types.ts'
import type { Host } from '../host.ts'
import { asFile, type Prepared, prepare } from './blocks.ts'
import type { CardFile, Fate, FileFacts, Staging, TrayView } from './wire.ts'

interface Entry {
  view: CardFile
  prepared?: Prepared
  fate: PromiseWithResolvers<Fate>
}

/** The files of one pending card. The model sees none of them before `send`. */
export class Tray {
  readonly id = randomUUID()
  private readonly entries = new Map<string, Entry>()
  private answered = false

  constructor(
    private readonly host: Host,
    readonly agent: Agent,
    private readonly callId: string | undefined,
    private readonly changed: () => void,
  ) {}

  view(): TrayView {
    const files = [...this.entries.values()].map(({ view }) => view)
    return { id: this.id, callId: this.callId, answered: this.answered, files }
  }

  get isFull(): boolean {
    return this.entries.size >= limits.cardFiles
  }

  /** Keeps a place for a file that is on its way. */
  announce({ id, name, type, size }: FileFacts): Promise<Fate> {
    this.remove(id)
    const fate = Promise.withResolvers<Fate>()
    this.entries.set(id, { view: { id, name, type, size, staged: false }, fate })
    this.changed()
    return fate.promise
  }

  async stage({ id, receiptId, thumbnail }: Staging): Promise<void> {
    const entry = this.entries.get(id)
    if (!entry) return
    const file = need(this.host.ctx, 'fileUploads').resolve(this.agent, receiptId)
    if (!file) throw new Error(`DSH holds no upload for ${entry.view.name}.`)
    let prepared = await prepare(this.host, this.agent, entry.view, file)
    const images = [...this.entries.values()].filter((other) => other.prepared?.block.type === 'image').length
    const { maxImagesPerMessage } = need(this.host.ctx, 'attachments').imageLimits
    if (prepared.block.type === 'image' && images >= maxImagesPerMessage) prepared = asFile(file, 'refused')
    entry.prepared = prepared
    entry.view = { ...entry.view, staged: true, thumbnail, demotion: prepared.demotion }
    this.changed()
    entry.fate.resolve('staged')
  }

  remove(id: string): void {
    this.entries.get(id)?.fate.resolve('removed')
    if (this.entries.delete(id)) this.changed()
  }

  /** Nobody is uploading this file any more, so an answer must not wait for it. */
  abandon(id: string): void {
    if (!this.entries.get(id)?.prepared) this.remove(id)
  }

  /** Waits for the uploads in flight, then adds the files to the step that will carry the answer. */
  async send(): Promise<void> {
    this.answered = true
    this.changed()
    await Promise.all([...this.entries.values()].map(({ fate }) => fate.promise))
    const content = [...this.entries.values()].flatMap(({ prepared }) => prepared?.block ?? [])
    if (content.length > 0) this.agent.inject({ id: this.id, role: 'user', content, source: { kind: 'user' } })
  }

  close(): void {
    for (const { fate } of this.entries.values()) fate.resolve('closed')
    this.entries.clear()
  }
}

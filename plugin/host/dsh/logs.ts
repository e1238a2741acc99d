import * as words from '../../words.generated.ts'
import { CodedError, codeOf } from '../fault.ts'
import { type Context, need } from './context.ts'
import { Facts } from './facts.ts'
import type { Agent, Header, Session, SessionEvent } from './types.ts'

export const isSubagent = (header: Header): boolean => header.origin === 'subagent'

/** The hidden, never prompted parent of subagents that no session asked for. */
export const isAnchor = (header: Header): boolean => isSubagent(header) && !header.parentSession

/** A fork has a `parentSession` too, and is not its child. */
export const parentOf = (header: Header): string | undefined => (isSubagent(header) ? header.parentSession : undefined)

export const loadedParent = (ctx: Context, agent: Agent): Agent | undefined =>
  ctx.agents.get(parentOf(agent.session.header) ?? '')

export const noSession = (id: string): CodedError => new CodedError('no-session', words.noSession({ id }))

/** Reads sessions, loaded or not, without waking them. */
export class Logs {
  private readonly loaded = new WeakMap<Session, Facts>()
  private readonly cold = new Map<string, { facts: Facts; revision?: string }>()

  constructor(private readonly ctx: Context) {
    ctx.on('session/disposed', (session) => this.cold.set(session.id, { facts: this.factsOf(session) }))
  }

  async read(id: string): Promise<{ header: Header; events: readonly SessionEvent[] } | undefined> {
    const session = this.ctx.sessions.get(id)
    if (session) return { header: session.header, events: session.snapshotEvents() }
    try {
      using log = await need(this.ctx, 'sessionQuery').observeSession(id, { projectionMode: 'none' })
      return { header: log.header, events: log.events }
    } catch (error) {
      if (codeOf(error) === 'SESSION_QUERY_SESSION_NOT_FOUND') return undefined
      throw error
    }
  }

  factsOf(session: Session): Facts {
    const facts = this.loaded.get(session) ?? new Facts(session.header)
    this.loaded.set(session, facts)
    return facts.read(session.snapshotEvents(facts.eventsRead))
  }

  async facts(id: string): Promise<Facts | undefined> {
    const session = this.ctx.sessions.get(id)
    if (session) return this.factsOf(session)
    const known = this.cold.get(id)
    if (known && isSubagent(known.facts.header)) return known.facts
    // Another DSH on this home may have changed a main session's permissions.
    const revision = known && (await this.ctx.get('sessionPersistence')?.stat(id))?.revision
    if (revision && revision === known.revision) return known.facts
    const log = await this.read(id)
    if (!log) return undefined
    const facts = new Facts(log.header).read(log.events)
    this.cold.set(id, { facts, revision })
    return facts
  }

  async header(id: string): Promise<Header | undefined> {
    return (this.ctx.sessions.get(id) ?? this.cold.get(id)?.facts ?? (await this.facts(id)))?.header
  }

  /** Its parent, its grandparent and so on, without an anchor. */
  async ancestors(header: Header): Promise<string[]> {
    const id = parentOf(header)
    if (!id) return []
    const parent = await this.header(id)
    if (!parent) return [id]
    return isAnchor(parent) ? [] : [id, ...(await this.ancestors(parent))]
  }

  /** Returns once all that a loaded session has logged is on disk. */
  async flush(id: string): Promise<void> {
    const session = this.ctx.sessions.get(id)
    if (session) await this.ctx.sessions.flush(session)
  }
}

import { randomUUID } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import { messageOf } from '../fault.ts'
import type { AgentHandle, ChangeSummary, Context } from './context.ts'
import { type Logs, loadedParent } from './logs.ts'
import { endedJob } from './messages.ts'
import type { Agent } from './types.ts'
import { wrap } from './wrap.ts'

/** The id is the one mark on a session that outlasts a restart and can be read without its log. */
const ID_PREFIX = 'session-turnwise-'

export const newRunSessionId = (): string => ID_PREFIX + randomUUID()

const isRunSession = (id: string): boolean => id.startsWith(ID_PREFIX)

/**
 * Archives and unloads the sessions that runs opened for themselves, and brings them back when they are needed.
 * The engine says when a run is done with one. It then goes as soon as nothing else uses it.
 */
export class RunSessions {
  /** Only the handle that DSH gives out on loading an agent can unload it. */
  private readonly handles = new Map<string, AgentHandle>()
  /** Those that a run still has work for. */
  private readonly held = new Set<string>()
  /** How many operations are using each. */
  private readonly users = new Map<string, number>()
  /** Those that a person has opened. They stay, like any session of the person's own. */
  private readonly opened = new Set<string>()
  /** The latest change of each, since a session must not be brought back while it is being put away. */
  private readonly changing = new Map<string, Promise<void>>()
  /** Which files their turns changed, by event number. DSH forgets that when it unloads a session. */
  private readonly summaries = new Map<string, Map<number, ChangeSummary | undefined>>()

  constructor(
    private readonly ctx: Context,
    private readonly logs: Logs,
  ) {
    this.keepHandles()
    this.noticeOpening()
    ctx.on('agent/status', ({ agent }) => this.putAwayIfFree(this.rootOf(agent)))
    ctx.on('agent/disposed', ({ agent }) => {
      this.handles.delete(agent.id)
      const parent = loadedParent(ctx, agent)
      if (parent) this.putAwayIfFree(this.rootOf(parent))
    })
    ctx.on('session/event', ({ id }, { type }) => {
      if (type === 'job/settled' || type === 'goal/change') this.putAwayIfFree(id)
    })
  }

  /** Keeps the session until `release`. */
  hold(id: string): void {
    if (isRunSession(id)) this.held.add(id)
  }

  release(id: string): void {
    this.held.delete(id)
    this.putAwayIfFree(id)
  }

  /** Runs `use` with the session out of the archive, where DSH would refuse its turns and its subagents'. */
  async using<Value>(id: string, use: () => Promise<Value>): Promise<Value> {
    if (!isRunSession(id)) return use()
    this.users.set(id, (this.users.get(id) ?? 0) + 1)
    try {
      await this.inOrder(id, () => this.unarchive(id))
      return await use()
    } finally {
      const left = (this.users.get(id) ?? 1) - 1
      if (left > 0) this.users.set(id, left)
      else this.users.delete(id)
      this.putAwayIfFree(id)
    }
  }

  /** What DSH recorded at a `workspace/changes` event, also if the session has been unloaded since. */
  changeSummary(id: string, seq: number): ChangeSummary | undefined {
    return this.summaries.get(id)?.get(seq) ?? this.ctx.get('workspaceChanges')?.summary(id, seq)
  }

  /** DSH's session controller drops the handles of the agents that it loads, so they are taken on their way to it. */
  private keepHandles(): void {
    const { ctx, handles } = this
    for (const name of ['create', 'resume'] as const) {
      wrap(
        ctx,
        ctx.agents,
        name,
        (load) =>
          async function (this: unknown, options: unknown) {
            const handle: AgentHandle = await Reflect.apply(load, this, [options])
            if (isRunSession(handle.agent.id)) handles.set(handle.agent.id, handle)
            return handle
          },
      )
    }
  }

  /** A page follows the session that it shows. DSH has no event for that, so the request is wrapped. */
  private noticeOpening(): void {
    const notice = async (id: string): Promise<void> => {
      if (isRunSession(id)) this.opened.add(id)
      const header = await this.logs.header(id)
      const root = header && (await this.logs.ancestors(header)).at(-1)
      if (root && isRunSession(root)) this.opened.add(root)
    }
    this.ctx.inject(['sessionController'], (scope) => {
      wrap(
        scope,
        scope.sessionController,
        'follow',
        (follow) =>
          function (this: unknown, request, signal) {
            const { sessionId, parentSessionId } = request.address
            // DSH itself tells the page of a session that cannot be read.
            notice(sessionId ?? parentSessionId ?? '').catch(() => {})
            return follow.call(this, request, signal)
          },
      )
    })
  }

  private rootOf(agent: Agent): string {
    const parent = loadedParent(this.ctx, agent)
    return parent ? this.rootOf(parent) : agent.id
  }

  private inOrder(id: string, change: () => Promise<void>): Promise<void> {
    const changed = (this.changing.get(id) ?? Promise.resolve()).then(change)
    const settled = changed.catch(() => {})
    this.changing.set(id, settled)
    void settled.then(() => this.changing.get(id) === settled && this.changing.delete(id))
    return changed
  }

  private async unarchive(id: string): Promise<void> {
    const registry = this.ctx.get('workspaceRegistry')
    if (registry?.archivedSessionIds.includes(id)) await registry.unarchiveSession(id)
  }

  private putAwayIfFree(id: string): void {
    if (!isRunSession(id) || this.isWanted(id)) return
    this.inOrder(id, () => this.putAway(id)).catch((error) =>
      this.ctx.logger.warn(`Cannot put away session ${id}: ${messageOf(error)}`),
    )
  }

  private async putAway(id: string): Promise<void> {
    // DSH hands work on from one part to the next within a tick, and in between nothing seems to be at work.
    await setImmediate()
    const registry = this.ctx.get('workspaceRegistry')
    const isPutAway = !this.handles.has(id) && (!registry || registry.archivedSessionIds.includes(id))
    if (isPutAway || !(await this.isFree(id))) return
    await registry?.archiveSession(id)
    // Someone may have come while the archive was written.
    if (!(await this.isFree(id))) return this.unarchive(id)
    const handle = this.handles.get(id)
    if (!handle) return
    this.keepSummaries(handle.agent)
    await handle.dispose()
  }

  private isWanted(id: string): boolean {
    return this.held.has(id) || this.users.has(id) || this.opened.has(id)
  }

  private async isFree(id: string): Promise<boolean> {
    const { ctx } = this
    const facts = await this.logs.facts(id)
    // Turns, jobs, subagents and reminders.
    const activity = await ctx.waterfall('workspace/session-activity', { sessionId: id }, async () => [])
    if (!facts || facts.personWrote || activity.length > 0) return false
    if (this.isWanted(id) || ctx.get('workspaceRegistry')?.pinnedSessionIds.includes(id)) return false
    const agent = ctx.agents.get(id)
    return !agent || !this.hasWorkLeft(agent)
  }

  private hasWorkLeft(agent: Agent): boolean {
    const { ctx } = this
    const goal = ctx.get('goals')?.get(agent)
    const waiting = [...agent.inbox.nextStep, ...agent.inbox.nextTurn]
    return (
      agent.status !== 'idle' ||
      (goal?.phase === 'active' && goal.activation === 'armed') ||
      // Unloading empties the inbox.
      waiting.some((message) => !endedJob(message)) ||
      ctx.agents.list().some((other) => loadedParent(ctx, other) === agent)
    )
  }

  private keepSummaries({ id, session }: Agent): void {
    const events = session.snapshotEvents().filter(({ type }) => type === 'workspace/changes')
    if (events.length > 0) this.summaries.set(id, new Map(events.map(({ seq }) => [seq, this.changeSummary(id, seq)])))
  }
}

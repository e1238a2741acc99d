import { randomUUID } from 'node:crypto'
import * as words from '../../words.generated.ts'
import { CodedError, codeOf, wordsOf } from '../fault.ts'
import { orAbort } from '../signals.ts'
import { type Context, need, OUTERMOST } from './context.ts'
import { isAnchor, isSubagent, type Logs, loadedParent, noSession, parentOf } from './logs.ts'
import { MessageFilter } from './message-filter.ts'
import { textBlock } from './messages.ts'
import type { Models } from './models.ts'
import type { RunSessions } from './run-sessions.ts'
import type { Agent, CancelCause, Header } from './types.ts'

const AT_CAPACITY = 'ACTIVATION_LIMIT_REACHED'

const refuseTurns = (ctx: Context): void => void ctx.on('agent/pre-step', async () => ({ kind: 'reject' }), OUTERMOST)

/** The engine waits for a place when it sees this code, which DSH may have wrapped. */
export function rethrowCapacity(error: unknown): never {
  const full = [error, error instanceof Error && error.cause].find((cause) => codeOf(cause) === AT_CAPACITY)
  throw full ? new CodedError(AT_CAPACITY, wordsOf(full)) : error
}

/** Makes, wakes and stops agents, with DSH's session controller or, outside the web profile, without it. */
export class Agents {
  readonly messageFilter: MessageFilter
  private readonly resuming = new Map<string, Promise<Agent>>()
  private readonly anchors = new Map<string, Promise<Agent>>()

  constructor(
    private readonly ctx: Context,
    private readonly logs: Logs,
    private readonly models: Models,
    private readonly runSessions: RunSessions,
  ) {
    this.messageFilter = new MessageFilter(ctx)
  }

  /** Makes a main session, under an id of DSH's choice unless one is given. */
  async open(cwd: string, sessionId?: string): Promise<Agent> {
    const controller = this.ctx.get('sessionController')
    if (!controller) return this.create(sessionId ?? randomUUID(), { cwd })
    const workspace = await this.ctx.get('workspaceRegistry')?.resolveByPath(cwd)
    const made = await controller.create({ sessionId, ...(workspace ? { workspaceId: workspace.id } : { cwd }) })
    return this.wake(made.sessionId)
  }

  /** Makes a main session that begins with these events of another. */
  async copy(source: Header, seed: readonly object[], cwd: string, sessionId: string): Promise<Agent> {
    const { ctx } = this
    const { agentPreset } = source
    const meta = { cwd, parentSession: source.id, isSeeded: true, ...(agentPreset ? { agentPreset } : {}) } as const
    const agentOptions = this.models.standard()
    const made = await ctx.agents.create({ sessionId, meta, seed, inheritedEventCount: seed.length, agentOptions })
    // DSH gives a session its tools when it loads it. Unloading also empties the inbox that came with the events.
    await this.logs.flush(sessionId)
    await made.dispose()
    const workspace = await ctx.get('workspaceRegistry')?.resolveByPath(cwd)
    await workspace?.attachSession(sessionId)
    return this.wake(sessionId)
  }

  /** A subagent's sandbox is rooted at its parent's folder, so there is one anchor a folder. */
  anchor(cwd: string): Promise<Agent> {
    const anchor = this.anchors.get(cwd) ?? this.create(randomUUID(), { cwd, origin: 'subagent' }, refuseTurns)
    this.anchors.set(cwd, anchor)
    anchor.catch(() => this.anchors.delete(cwd))
    return anchor
  }

  /** The agent of a main session. */
  async wake(id: string): Promise<Agent> {
    const header = await this.header(id)
    if (isSubagent(header)) throw new CodedError('no-session', words.notAMainSession({ id }))
    return this.load(header)
  }

  /**
   * Calls `use` with any agent, waking it and those above it without a turn in any of them.
   * A subagent stays loaded only if `use` gives it a message or a child before it first awaits.
   */
  async reach<Value>(id: string, signal: AbortSignal, use: (agent: Agent) => Value | Promise<Value>): Promise<Value> {
    let used = false
    const reached = this.enter(id, signal, (agent) => {
      signal.throwIfAborted()
      used = true
      return use(agent)
    })
    // Another plugin can hold up a waking for any time. Once `use` has the agent, it heeds the signal itself.
    await orAbort(reached, signal).catch((error) => {
      if (!used) throw error
    })
    return reached
  }

  /** Aborts these agents' turns. None of them is woken again by the end of another. */
  abort(agents: Agent[], cause: CancelCause): void {
    const ids = new Set(agents.map(({ id }) => id))
    for (const agent of agents) {
      const parent = parentOf(agent.session.header)
      if (parent && ids.has(parent)) this.messageFilter.silence(agent.id)
      // A subagent with messages left would hold its place for ever.
      agent.cancel(cause, { keepInbox: !parent })
    }
  }

  /** The loaded agents among these sessions and below them. */
  loadedTrees(ids: string[]): Agent[] {
    const within = (agent: Agent | undefined): boolean =>
      !!agent && (ids.includes(agent.id) || within(loadedParent(this.ctx, agent)))
    return this.ctx.agents.list().filter(within)
  }

  private async enter<Value>(
    id: string,
    signal: AbortSignal,
    use: (agent: Agent) => Value | Promise<Value>,
  ): Promise<Value> {
    const header = await this.header(id)
    const parentSessionId = parentOf(header)
    if (!parentSessionId) return this.runSessions.using(id, async () => use(await this.load(header)))
    const requestId = randomUUID()
    const address = { requestId, parentSessionId, childSessionId: id, mode: 'continuable', delivery: 'queue' } as const
    const send = () =>
      need(this.ctx, 'subagents')
        .prompt({ ...address, content: [textBlock(requestId)] }, signal)
        .catch(rethrowCapacity)
    return this.enter(parentSessionId, signal, () => this.messageFilter.replace(requestId, send, use))
  }

  private async header(id: string): Promise<Header> {
    const header = await this.logs.header(id)
    if (!header) throw noSession(id)
    return header
  }

  private async create(sessionId: string, meta: Partial<Header>, setup?: (ctx: Context) => void): Promise<Agent> {
    return (await this.ctx.agents.create({ sessionId, meta, agentOptions: this.models.standard(), setup })).agent
  }

  private async load(header: Header): Promise<Agent> {
    const { id } = header
    const loading = this.resuming.get(id) ?? this.ctx.agents.get(id)
    if (loading) return loading
    const agent = this.resume(header).finally(() => this.resuming.delete(id))
    this.resuming.set(id, agent)
    return agent
  }

  private async resume(header: Header): Promise<Agent> {
    const controller = this.ctx.get('sessionController')
    if (controller && !isAnchor(header)) {
      const found = await controller.resolveAgent(header.id)
      if ('error' in found) throw new CodedError('session-unavailable', { message: found.error.message })
      return found.agent
    }
    const agentOptions = await this.models.inherited(header.id)
    const setup = isAnchor(header) ? refuseTurns : undefined
    return (await this.ctx.agents.resume({ resumeSessionId: header.id, agentOptions, setup })).agent
  }
}

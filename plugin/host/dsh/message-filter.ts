import * as words from '../../words.generated.ts'
import { CodedError } from '../fault.ts'
import type { Context } from './context.ts'
import { parentOf } from './logs.ts'
import type { Agent, Message } from './types.ts'

const FILTERED_METHODS = ['followup', 'steer'] as const

/**
 * Wraps each agent's `followup` and `steer`, for three things that DSH has no hook for:
 * using a subagent at the moment DSH has loaded it for a message, without that message starting a turn;
 * holding back the notice that would start a paid turn in the parent of a subagent that only Turnwise woke;
 * and letting a message wait for the next turn instead of starting one.
 */
export class MessageFilter {
  private readonly expected = new Map<string, (agent: Agent) => void>()
  private readonly justLoaded = new WeakSet<Agent>()
  private readonly quiet = new Set<string>()
  private canWait: (agent: Agent, message: Message) => boolean = () => false

  constructor(ctx: Context) {
    for (const agent of ctx.agents.list()) this.install(agent)
    ctx.on('agent/created', ({ agent }) => {
      this.justLoaded.add(agent)
      this.install(agent)
    })
    ctx.on('subagent/end', ({ id }) => this.quiet.delete(id))
    ctx.effect(() => () => {
      for (const agent of ctx.agents.list()) for (const name of FILTERED_METHODS) Reflect.deleteProperty(agent, name)
    })
  }

  /**
   * Runs `send`, and `use` in place of the message that it has DSH deliver.
   * `key` is that message's request id, or for one that has none its recipient's id.
   */
  async replace<Value>(key: string, send: () => Promise<unknown>, use: (agent: Agent) => Value): Promise<Value> {
    let used: Promise<Value> | undefined
    this.expected.set(key, (agent) => {
      used = (async () => use(agent))()
      // It is awaited below, once DSH has returned.
      used.catch(() => {})
    })
    await send().finally(() => this.expected.delete(key))
    if (!used) throw new CodedError('host-error', words.unknownDelivery())
    return used
  }

  /** Its parent is not told when it ends. */
  silence(id: string): void {
    this.quiet.add(id)
  }

  /** The messages for which `canWait` holds start no turn. A subagent does not get them, since it would stay loaded. */
  keepFromWaking(canWait: (agent: Agent, message: Message) => boolean): void {
    this.canWait = canWait
  }

  private install(agent: Agent): void {
    for (const name of FILTERED_METHODS) {
      const deliver = agent[name].bind(agent)
      Reflect.set(agent, name, (message: Message) => {
        if (!this.canWait(agent, message)) {
          if (this.admits(agent, message)) deliver(message)
        } else if (!parentOf(agent.session.header)) agent.inject(message)
      })
    }
  }

  private admits(agent: Agent, { source }: Message): boolean {
    if (source.turnwise) return true
    const first = this.justLoaded.delete(agent)
    const use = source.kind === 'user' && this.expected.get(source.rpcId ?? agent.id)
    if (use) {
      if (first) this.silence(agent.id)
      use(agent)
      return false
    }
    if (source.kind === 'subagent-settled') return !this.quiet.has(source.senderSessionId ?? '')
    // Whoever gives it more work expects to hear of its end.
    if (source.kind === 'user' || source.senderSessionId === parentOf(agent.session.header)) this.quiet.delete(agent.id)
    return true
  }
}

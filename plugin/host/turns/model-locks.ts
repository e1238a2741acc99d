import { isDeepStrictEqual } from 'node:util'
import type { ModelChoice } from '../../protocol.generated.ts'
import { type Context, OUTERMOST } from '../dsh/context.ts'
import { isSubagent, type Logs } from '../dsh/logs.ts'
import { chosen, type Models } from '../dsh/models.ts'
import type { Agent, CallConfig } from '../dsh/types.ts'
import type { LiveSettings } from '../settings.ts'
import { dropMessages } from './steps.ts'

interface Lock {
  config: CallConfig
  /** It is not the session's own model. */
  borrowed: boolean
}

/** Keeps a turn on one model through its retries and tool steps, whatever is selected meanwhile. */
export class ModelLocks {
  private readonly locks = new WeakMap<Agent, Lock>()

  constructor(
    ctx: Context,
    private readonly logs: Logs,
    private readonly models: Models,
    private readonly settings: LiveSettings,
  ) {
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, { agent }, next) => {
        const assembly = await next()
        const config = agent && this.locks.get(agent)?.config
        if (!config) return assembly
        return { ...assembly, variables: { ...assembly.variables, provider: config.provider, model: config.model } }
      },
      OUTERMOST,
    )
    // DSH would tell the model of a switch that the lock holds off.
    dropMessages(ctx, (agent, { kind }, step) => {
      const lock = this.locks.get(agent)
      return kind === 'model-selection' && !!lock && (lock.borrowed || step > 1)
    })
  }

  /** The request as the lock wants it. */
  apply(agent: Agent, proposed: CallConfig): CallConfig {
    const config = this.locks.get(agent)?.config
    if (!config) return proposed
    const { reasoningEffort: _, maxTokens, ...rest } = proposed
    const sameModel = proposed.provider === config.provider && proposed.model === config.model
    return { ...rest, ...(sameModel && maxTokens ? { maxTokens } : {}), ...config }
  }

  /** For any turn, before it is known whose message it takes. */
  beginTurn(agent: Agent): void {
    if (isSubagent(agent.session.header)) return
    const unapplied = !this.models.followsSelections(agent) && this.logs.factsOf(agent.session).picked
    if (unapplied || this.settings.pinOwnTurns.get()) this.lockTurn(agent, {})
  }

  lockTurn(agent: Agent, choice: ModelChoice): void {
    const facts = this.logs.factsOf(agent.session)
    const own = this.models.own(facts)
    const config = chosen(choice, own)
    const borrowed = !isDeepStrictEqual(config, chosen({}, own))
    // A session stays on the model that it last used. Selecting its own before the turn undoes that even after a crash.
    if (borrowed && !facts.picked) this.models.select(agent, own)
    this.locks.set(agent, { config, borrowed })
  }

  /** For as long as the subagent is loaded. */
  lockSubagent(agent: Agent, config: CallConfig): void {
    this.locks.set(agent, { config, borrowed: false })
  }

  endTurn(agent: Agent): void {
    if (!isSubagent(agent.session.header)) this.locks.delete(agent)
  }
}

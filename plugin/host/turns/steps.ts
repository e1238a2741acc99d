import { type Context, type Events, OUTERMOST } from '../dsh/context.ts'
import type { Agent, Source } from '../dsh/types.ts'

/** Keeps some of the messages that DSH adds to a step from the model. */
export function dropMessages(ctx: Context, unwanted: (agent: Agent, source: Source, step: number) => boolean): void {
  const filter: Events['agent/pre-step'] = async ({ agent, step }, next) => {
    const decision = await next()
    if (decision.kind === 'reject') return decision
    return { ...decision, messages: decision.messages.filter(({ source }) => !unwanted(agent, source, step)) }
  }
  let remove = ctx.on('agent/pre-step', filter, OUTERMOST)
  // DSH puts listeners of its own outermost for each new agent.
  ctx.on('agent/created', () => {
    remove()
    remove = ctx.on('agent/pre-step', filter, OUTERMOST)
  })
}

import { type Context, type Events, OUTERMOST } from '../dsh/context.ts'
import type { Agent, Source } from '../dsh/types.ts'

/** Has the last word on what each step of a turn takes. */
export function aroundSteps(ctx: Context, listener: Events['agent/pre-step']): void {
  let remove = ctx.on('agent/pre-step', listener, OUTERMOST)
  // DSH puts listeners of its own outermost for each new agent.
  ctx.on('agent/created', () => {
    remove()
    remove = ctx.on('agent/pre-step', listener, OUTERMOST)
  })
}

/** Keeps some of the messages that DSH adds to a step from the model. */
export function dropMessages(ctx: Context, unwanted: (agent: Agent, source: Source, step: number) => boolean): void {
  aroundSteps(ctx, async ({ agent, step }, next) => {
    const decision = await next()
    if (decision.kind === 'reject') return decision
    return { ...decision, messages: decision.messages.filter(({ source }) => !unwanted(agent, source, step)) }
  })
}

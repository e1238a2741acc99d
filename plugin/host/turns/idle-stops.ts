import type { Context } from '../dsh/context.ts'
import type { Agent } from '../dsh/types.ts'
import type { Engine } from '../engine/engine.ts'
import type { Tracker } from './tracker.ts'

/**
 * A person's Stop of an agent that has no turn ends its step and calls off its countdown. DSH has no event for such a
 * Stop, so each agent's `cancel` is wrapped.
 */
export function noticeIdleStops(ctx: Context, engine: Engine, tracker: Tracker): void {
  const wrap = (agent: Agent): void => {
    const cancel = agent.cancel.bind(agent)
    agent.cancel = (cause, options) => {
      cancel(cause, options)
      if (cause.kind !== 'user' || agent.status !== 'idle') return
      tracker.stepOf(agent)?.halt({ end: 'stopped' })
      engine.tell({ type: 'stopped', session: agent.id })
    }
  }
  for (const agent of ctx.agents.list()) wrap(agent)
  ctx.on('agent/created', ({ agent }) => wrap(agent))
  ctx.effect(() => () => {
    for (const agent of ctx.agents.list()) Reflect.deleteProperty(agent, 'cancel')
  })
}

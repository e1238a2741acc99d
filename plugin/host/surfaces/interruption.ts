import { z } from 'zod'
import type { Context, Dispose } from '../dsh/context.ts'
import { recordsStop } from '../dsh/messages.ts'
import type { SessionEvent } from '../dsh/types.ts'

const schema = z.object({ seq: z.number(), time: z.number(), message: z.string(), code: z.string() }).nullable()
type Interruption = z.infer<typeof schema>

function apply(state: Interruption, { type, data, seq, time }: SessionEvent): Interruption {
  if (type === 'turn/end' && data.reason.kind === 'error') {
    const { message, code } = data.reason.error
    return { seq, time, message, code }
  }
  return type === 'turn/end' || type === 'turn/start' || type === 'user/message' ? null : state
}

/**
 * Two session projections. `modelInterruption` is the error that the last turn ended in, until anything follows it.
 * `turnwiseStopped` says that the agent has been stopped since its last turn.
 */
export function projectInterruptions(ctx: Context): Dispose {
  return ctx.inject(['sessionProjections'], ({ sessionProjections }) => {
    sessionProjections.register({
      key: 'modelInterruption',
      stateVersion: 1,
      stateSchema: schema,
      init: () => null,
      apply,
      wire: { viewSchema: schema, view: (state: Interruption) => state },
    })
    sessionProjections.register({
      key: 'turnwiseStopped',
      stateVersion: 1,
      stateSchema: z.boolean(),
      init: () => false,
      apply: (stopped: boolean, event: SessionEvent) => recordsStop(event) || (stopped && event.type !== 'turn/start'),
      wire: { viewSchema: z.boolean(), view: (stopped: boolean) => stopped },
    })
  }).dispose
}

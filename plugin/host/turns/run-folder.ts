import type { Context } from '../dsh/context.ts'
import { widened } from '../dsh/sandbox.ts'
import { wrap } from '../dsh/wrap.ts'
import type { Tracker } from './tracker.ts'

/** Lets the commands of a step's agents write its run's folder. DSH has no hook for that, so its sandbox is wrapped. */
export function shareRunFolders(ctx: Context, tracker: Tracker): void {
  ctx.inject(['sandbox'], (scope) => {
    const { sandbox } = scope
    wrap(scope, sandbox, 'confine', (confine) => async (argv, policy, signal) => {
      const confined = await confine.call(sandbox, argv, policy, signal)
      const terms = tracker.workOf(ctx.agents.get(policy.sessionId ?? ''))?.terms
      return terms?.dir
        ? { ...confined, argv: await widened(confined.argv, argv, terms.dir, terms.readable) }
        : confined
    })
  })
}

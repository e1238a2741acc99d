// The steps of a terminal that has borrowed this DSH work as they would in a DSH of its own.

import { type Context, OUTERMOST } from '../dsh/context.ts'
import { wrap } from '../dsh/wrap.ts'
import type { Tracker } from './tracker.ts'

/** DSH sets these itself, so that no command waits for a person or prints colours. */
const SET_BY_DSH = /^(DSH_.*|NO_COLOR|TERM|PAGER|GIT_PAGER)$/i
const NOBODY_TO_ASK = 'This turn is a step of a workflow that nobody is watching, so no question can be answered.'

/** Nobody at the page has started such a step, so nobody there is asked for more rights or for an answer. */
export function leaveBorrowersUnattended(ctx: Context, tracker: Tracker): void {
  ctx.on(
    'approval/request',
    async ({ agent }, next) => (tracker.workOf(agent)?.borrower ? 'rejected' : next()),
    OUTERMOST,
  )
  ctx.on(
    'user-questions/request',
    async ({ agent }, next) => {
      if (tracker.workOf(agent)?.borrower) throw new Error(NOBODY_TO_ASK)
      return next()
    },
    OUTERMOST,
  )
}

/** Its agents' commands get the terminal's variables, such as its `PATH`. DSH has no hook, so its shell is wrapped. */
export function giveBorrowersVariables(ctx: Context, tracker: Tracker): void {
  const inPlaceOfOwn = (variables: Record<string, string | undefined>): Record<string, string | undefined> => {
    const launch = ctx.get('launchEnvironment')
    // Any DSH has those of the user's own `.env`.
    const own = Object.keys(process.env).filter((name) => !launch?.getFrom(name, ['user-env']))
    const all = [...own.map((name) => [name, undefined] as const), ...Object.entries(variables)]
    return Object.fromEntries(all.filter(([name]) => !SET_BY_DSH.test(name)))
  }
  ctx.inject(['shell'], (scope) => {
    wrap(
      scope,
      scope.shell,
      'resolve',
      (resolve) =>
        function (this: unknown, request) {
          const borrower = tracker.workOf(ctx.agents.get(request.dshEnv?.DSH_SESSION_ID ?? ''))?.borrower
          const env = borrower && { ...inPlaceOfOwn(borrower.variables), ...request.env }
          return resolve.call(this, env ? { ...request, env } : request)
        },
    )
  })
}

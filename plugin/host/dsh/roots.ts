import type { Context } from './context.ts'
import { wrap } from './wrap.ts'

/**
 * Gives a subagent a sandbox root other than its parent's. DSH reads the root from a session's header, which a
 * subagent inherits and no option sets, so the making of agents is wrapped. The subagent stays its parent's child, and
 * so is in its tree and within reach of its Stop.
 */
export class Roots {
  /** By the id of the subagent that is being made. */
  private readonly wanted = new Map<string, string>()

  constructor(ctx: Context) {
    const { wanted } = this
    wrap(
      ctx,
      ctx.agents,
      'create',
      (create) =>
        function (this: unknown, options) {
          const cwd = wanted.get(options.sessionId)
          return create.call(this, cwd ? { ...options, meta: { ...options.meta, cwd } } : options)
        },
    )
  }

  /** If `start` makes the subagent `id`, that is rooted at `root`. */
  async at<Value>(root: string, id: string, start: () => Promise<Value>): Promise<Value> {
    this.wanted.set(id, root)
    try {
      return await start()
    } finally {
      this.wanted.delete(id)
    }
  }
}

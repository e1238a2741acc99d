import type { Context, Limits } from './context.ts'

/** The limits are internal to DSH's subagent service; its public settings would be written to the user's profile. */
export const canRaiseLimits = (ctx: Context): boolean => {
  const limits = ctx.get('subagents')?.config
  return !!limits?.maxDepth?.get && !!limits.maxActiveSubagents?.get
}

/** Raises DSH's limits on agent trees, in memory and until unload. A higher value of DSH's own wins. */
export function raiseLimits(ctx: Context, ours: Limits): void {
  ctx.inject(['subagents'], ({ subagents, effect }) => {
    const own = subagents.config
    if (!own || !canRaiseLimits(ctx)) return
    const higher = (name: keyof Limits) => ({ get: () => Math.max(own[name].get(), ours[name].get()) })
    effect(() => {
      subagents.config = { ...own, maxDepth: higher('maxDepth'), maxActiveSubagents: higher('maxActiveSubagents') }
      return () => {
        subagents.config = own
      }
    })
  })
}

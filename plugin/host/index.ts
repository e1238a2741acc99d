import { setTimeout as sleep } from 'node:timers/promises'
import { CardAttachments } from './attachments/index.ts'
import { type Context, coreServices } from './dsh/context.ts'
import { takeEnvironment } from './dsh/environment.ts'
import { raiseLimits } from './dsh/limits.ts'
import { Engine } from './engine/engine.ts'
import { createHandlers } from './handlers.ts'
import { createHost } from './host.ts'
import { Operations } from './operations/operations.ts'
import type { LiveSettings } from './settings.ts'
import { Setup } from './setup.ts'
import { offerFlowCommand } from './surfaces/command.ts'
import { PageApi } from './surfaces/page.ts'

export { Config } from './settings.ts'
export const name = 'turnwise'
export const inject = coreServices

/** The longest that a slow engine holds up DSH's start. */
const START_WAIT_MS = 2000

export async function apply(ctx: Context, settings: LiveSettings): Promise<void> {
  // The loader waits for this function, so nothing below may wait for `booted`. Another plugin's failure is not ours.
  const booted = ctx.loader.await().catch(() => {})
  const engine = new Engine(takeEnvironment(ctx), ctx.logger)
  const host = createHost(ctx, engine, settings)
  const operations = new Operations(host, booted)
  const setup = new Setup(host, settings, booted)

  raiseLimits(ctx, settings)
  offerFlowCommand(host)
  ctx.plugin(PageApi, { engine })
  ctx.plugin(CardAttachments, { host })

  ctx.effect(() => {
    engine.supervise({
      dshHome: ctx.profileContext.home,
      handlers: createHandlers(host, operations, booted),
      greet: (call) => setup.greet(call),
      onLoss: () => operations.orphan(),
    })
    return () => {
      const stopped = engine.stop()
      operations.interrupt()
      return stopped
    }
  })

  // A headless task starts as soon as DSH has loaded, and should find the tools.
  await Promise.race([setup.toolsOffered, engine.firstAttempt(), sleep(START_WAIT_MS, undefined, { ref: false })])
}

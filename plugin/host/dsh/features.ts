import type { Unavailable } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import type { Context, OptionalServices } from './context.ts'
import { canRaiseLimits } from './limits.ts'
import { canSelect } from './models.ts'

/** Each feature, with the service and the method that it needs. */
const NEEDS: [feature: string, service: keyof OptionalServices, method: string][] = [
  ['subagents', 'subagents', 'startActivation'],
  ['messages to subagents', 'subagents', 'prompt'],
  ['commands', 'commands', 'execute'],
  ['attachments', 'attachments', 'saveFile'],
  ['sandbox', 'sandbox', 'confine'],
  ['sessions that are not loaded', 'sessionQuery', 'observeSession'],
]

const WEB_NEEDS: typeof NEEDS = [
  ['HTTP routes', 'connection', 'requestRejection'],
  ['attachments on cards', 'fileUploads', 'resolve'],
  ['files changed by commands', 'workspaceChanges', 'summary'],
]

export function unavailableFeatures(ctx: Context): Unavailable[] {
  const missing = [...NEEDS, ...(ctx.get('webServer') ? WEB_NEEDS : [])]
    .filter(([, service, method]) => !Reflect.get(ctx.get(service) ?? {}, method))
    .map(([feature, service, method]) => ({ feature, reason: words.noMethod({ service, method }) }))
  if (ctx.get('sessionController') && !canSelect(ctx)) {
    missing.push({ feature: 'model steps', reason: words.modelMenu() })
  }
  if (ctx.get('subagents') && !canRaiseLimits(ctx)) {
    missing.push({ feature: 'tree limits', reason: words.treeLimits() })
  }
  return missing
}

import type { GetCatalog, JsonValue, SessionInfo } from '../protocol.generated.ts'
import { need } from './dsh/context.ts'
import { modelName } from './dsh/facts.ts'
import { isAnchor, noSession } from './dsh/logs.ts'
import { confine, defaultPolicy, policyOf } from './dsh/sandbox.ts'
import type { Handlers } from './engine/link.ts'
import { messageOf } from './fault.ts'
import type { Host } from './host.ts'
import { readConversation } from './operations/conversation.ts'
import { forkSession } from './operations/fork.ts'
import { commentOnTicket } from './operations/kanban.ts'
import type { Operations } from './operations/operations.ts'
import { makeSession } from './operations/session.ts'
import { stopSessions } from './operations/stop.ts'
import { readTranscript } from './operations/transcript.ts'

async function describe({ ctx, engine, logs, models }: Host, id: string): Promise<SessionInfo[]> {
  // One damaged log must not hide the other sessions.
  const facts = await logs.facts(id).catch((error) => engine.warn(`Cannot read session ${id}: ${messageOf(error)}`))
  if (!facts || isAnchor(facts.header)) return []
  const { title, tokens } = facts
  const lastTurnEndAt = facts.lastTurnEnd?.time
  const policy = policyOf(ctx, facts)
  const ancestors = await logs.ancestors(facts.header)
  const model = modelName(models.own(facts))
  const activity = ctx.agents.get(id)?.status ?? 'offline'
  return [{ id, title, cwd: policy.workspaceRoot, policy, model, ancestors, activity, tokens, lastTurnEndAt }]
}

async function describeTools({ ctx, logs }: Host, session: string | undefined): Promise<string> {
  const { getDshRuntimeVersion } = await import('@deepseek-ai/dsh-app-boot')
  const facts = session ? await logs.facts(session) : undefined
  // A profile that has no presets gives its agents the standard tools.
  const preset = facts?.header.agentPreset ?? (await ctx.get('agentPresets')?.resolve())?.id ?? 'standard'
  return `${getDshRuntimeVersion()} ${preset}`
}

async function catalog({ ctx, agents }: Host, { of, session, query = '' }: GetCatalog): Promise<JsonValue> {
  if (of === 'models') return need(ctx, 'sessionController').modelCatalog()
  if (!session) throw noSession('')
  const { signal } = new AbortController()
  if (of === 'skills') return need(ctx, 'sessionSkillCatalog').list({ sessionId: session }, signal)
  const agent = await agents.wake(session)
  return of === 'commands' ? need(ctx, 'commands').list(agent) : need(ctx, 'fileReferences').list(agent, query, signal)
}

/** Answers the engine's requests. Until DSH has `booted`, a service that it lacks may yet come. */
export function createHandlers(host: Host, operations: Operations, booted: Promise<void>): Handlers {
  const { ctx, models } = host
  const afterBoot =
    <Params, Reply>(answer: (params: Params) => Reply | Promise<Reply>) =>
    (params: Params): Promise<Reply> =>
      booted.then(() => answer(params))
  return {
    operate: (request) => operations.operate(request),
    cancel: ({ id }) => {
      operations.cancel(id)
      return null
    },
    'work.windDown': ({ id }) => {
      operations.windDown(id)
      return null
    },
    'sessions.open': afterBoot((request) => makeSession(host, request)),
    'sessions.release': afterBoot(({ ids }) => {
      for (const id of ids) host.runSessions.release(id)
      return null
    }),
    'sessions.describe': afterBoot(async ({ ids }) => (await Promise.all(ids.map((id) => describe(host, id)))).flat()),
    'sessions.conversation': afterBoot((request) => readConversation(host, request)),
    'sessions.fork': afterBoot((request) => forkSession(host, request)),
    'sessions.transcript': afterBoot((request) => readTranscript(host.logs, request)),
    'sessions.stop': (request) => stopSessions(host, request).then(() => null),
    'defaults.get': afterBoot(({ cwd }) => {
      const policy = defaultPolicy(ctx, cwd)
      return { cwd: policy.workspaceRoot, policy, model: modelName(models.standard()) }
    }),
    'models.inherited': afterBoot(async ({ session }) =>
      [models.standard(), await models.inherited(session)]
        .map((model) => `${modelName(model)} ${model.reasoningEffort ?? ''}`)
        .join(', '),
    ),
    'tools.describe': afterBoot(({ session }) => describeTools(host, session)),
    'sandbox.confine': afterBoot((request) => confine(ctx, request)),
    'ticket.comment': afterBoot((request) => commentOnTicket(ctx, request)),
    'catalog.get': afterBoot((request) => catalog(host, request)),
  }
}

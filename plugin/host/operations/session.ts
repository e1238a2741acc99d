// Operations that take a main session at its turn boundary.

import type { OpenSession, Outcome, Report, Route, RunTurn } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import { need } from '../dsh/context.ts'
import { markedMessage, ownMessage, textBlock } from '../dsh/messages.ts'
import { newRunSessionId } from '../dsh/run-sessions.ts'
import type { Agent, Block, Session } from '../dsh/types.ts'
import { CodedError, wordsOf } from '../fault.ts'
import type { Host } from '../host.ts'
import { orAbort } from '../signals.ts'
import { workEnded } from '../turns/finish.ts'
import { bareReport } from '../turns/turn.ts'
import { withdrawnContent, withdrawUnanswered } from '../turns/withdrawing.ts'
import type { Work } from '../turns/work.ts'
import { attachmentBlocks } from './attachments.ts'
import { moveTo, ownFolder } from './folders.ts'

const ONE_COMMAND = /^\/(\S+).*$/

/** Calls `act` in the same tick in which the agent is seen to be idle. */
async function atBoundary<Value>(agent: Agent, work: Work, act: () => Value | Promise<Value>): Promise<Value> {
  do await orAbort(agent.whenIdle(), work.signal)
  while (agent.status !== 'idle')
  work.signal.throwIfAborted()
  work.begun = true
  return act()
}

/** Gives a new session its rights, its folder and its title. */
export async function prepareSession({ ctx, logs }: Host, agent: Agent, { cwd, title, policy }: OpenSession) {
  if (policy) agent.session.append('sandbox/mode', { mode: policy.mode })
  agent.session.append('approval/policy', { policy: 'never' })
  if (policy && policy.workspaceRoot !== cwd) await need(ctx, 'workingDirectory').set(agent, cwd)
  // Without a title, DSH would pay a model for one.
  ctx.get('sessionTitle')?.rename(agent.session, title.trim() || 'Turnwise')
  await logs.flush(agent.id)
}

export async function makeSession(host: Host, request: OpenSession, id?: string): Promise<string> {
  // A session may write in the folder that it was made in.
  const agent = await host.agents.open(request.policy?.workspaceRoot ?? request.cwd, id)
  await prepareSession(host, agent, request)
  return agent.id
}

/** Makes a session for a run or an item. */
export async function open(host: Host, work: Work, request: OpenSession): Promise<Outcome> {
  const id = newRunSessionId()
  return host.runSessions.using(id, async () => {
    const session = await makeSession(host, request, id)
    // The engine takes no note of a session that it has ceased to wait for, and would never release it.
    if (!work.halted) host.runSessions.hold(session)
    return { type: 'opened', session }
  })
}

export async function select(host: Host, work: Work, session: string, route: Route): Promise<Report> {
  const model = await host.models.resolve({ route }, undefined)
  const agent = await orAbort(host.agents.wake(session), work.signal)
  await atBoundary(agent, work, () => host.models.select(agent, model))
  await host.logs.flush(session)
  return bareReport({ end: 'completed' })
}

/** Readies the conversation for a step's turn, and gives the content of its message. */
function readyConversation({ session }: Agent, idPrefix: string, step: RunTurn, content: Block[]): Block[] {
  withdrawUnanswered(session, idPrefix)
  const withdrawn = step.first && withdrawnContent(session, idPrefix)
  if (withdrawn) return withdrawn
  return step.textAfterOthers && !wroteLast(session, idPrefix) ? [textBlock(step.textAfterOthers)] : content
}

/** Whether the latest message that reads as the user's is this step's. */
function wroteLast(session: Session, idPrefix: string): boolean {
  const messages = session.snapshotEvents().filter((event) => event.type === 'user/message')
  return messages.findLast(({ data }) => data.source.kind === 'user')?.data.id.startsWith(idPrefix) ?? false
}

export async function turn(host: Host, work: Work, step: RunTurn): Promise<Report> {
  const { ctx, engine, inboxes, logs } = host
  const agent = await orAbort(host.agents.wake(step.session), work.signal)
  const model = await host.models.resolve(step.choice, step.session)
  work.choice = step.choice

  const name = step.commands && ONE_COMMAND.exec(step.text.trim())?.[1]
  if (name && ctx.get('commands')?.find(agent, name)) {
    if (step.attachments.length > 0) throw new CodedError('command-failed', words.commandWithAttachments({ name }))
    return command(host, work, step.session, step.text)
  }

  const content = [...(step.text ? [textBlock(step.text)] : []), ...(await attachmentBlocks(host, step, model))]
  const folder = await ownFolder(step)
  let leaves: string | undefined
  const posting = await atBoundary(agent, work, () => {
    const isOutdated = step.continues !== undefined && step.continues !== logs.factsOf(agent.session).lastTurnEnd?.seq
    if (isOutdated) return undefined
    engine.tell({ type: 'queued', op: work.id })
    const place = step.first ? 'first' : 'queue'
    if (!step.terms) return inboxes.post(agent, ownMessage(work.id, content), place, work)
    // A crash may have left the session in an earlier step's folder.
    const { leftCwd, cwd } = logs.factsOf(agent.session)
    leaves = folder && (leftCwd ?? cwd)
    moveTo(logs, agent, folder ?? leftCwd)
    const blocks = readyConversation(agent, step.terms.idPrefix, step, content)
    return inboxes.post(agent, markedMessage(work.id, blocks, { step: true, ...(leaves && { leaves }) }), place, work)
  })
  if (!posting) return bareReport({ end: 'cancelled' })
  work.onHalt((ending) => inboxes.withdraw(agent, work.id, ending))
  const ending = await posting.ended.promise
  await workEnded(host, work)
  if (ctx.agents.get(agent.id) === agent) moveTo(logs, agent, leaves)
  await logs.flush(step.session)
  const report = work.report()
  return (await posting.logged.promise) && work.own ? report : { ...report, ...ending }
}

export async function command(host: Host, work: Work, session: string, text: string): Promise<Report> {
  const { ctx, logs } = host
  const commands = need(ctx, 'commands')
  const agent = await orAbort(host.agents.wake(session), work.signal)
  const line = text.trim().replace(/^\/?/, '/')

  const result = await atBoundary(agent, work, async () => {
    const errand = host.tracker.adopt(agent, work)
    errand.inCommand = true
    try {
      return (await commands.execute(agent, line, [], work.signal))?.result
    } catch (error) {
      throw new CodedError('command-failed', wordsOf(error))
    } finally {
      errand.inCommand = false
    }
  })
  if (!result) throw new CodedError('unknown-command', words.noCommand({ name: line.split(/\s/, 1).join() }))
  await workEnded(host, work)
  await logs.flush(session)

  const started = work.report()
  const hadTurns = started.turns.length > 0
  // A command that began a conversation is continued, and any other is run again.
  const report: Report = { ...started, text: result.text, logged: started.logged || hadTurns }
  if (!hadTurns) report.end = work.halted?.end ?? 'completed'
  if (result.kind === 'success' || work.halted) return report
  return { ...report, end: 'error', failure: { code: 'command-failed', message: result.text ?? line } }
}

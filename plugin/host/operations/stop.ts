// A person's Stop: of whole sessions, or of the work that letters set going in them.

import type { StopSessions } from '../../protocol.generated.ts'
import type { Agent } from '../dsh/types.ts'
import type { Host } from '../host.ts'
import type { Errand } from '../turns/errand.ts'
import { endErrand } from '../turns/finish.ts'
import { errandOf, isAbout, type Log, stretchesOf } from '../turns/stretches.ts'

const logOf = ({ session }: Agent): Log => ({ header: session.header, events: session.snapshotEvents() })

/** For an errand that was read from the log. A job that the model detached, such as a server, is left running. */
function endLoggedErrand(host: Host, agent: Agent, errand: Errand): void {
  const known = host.ctx.get('jobs')?.list(agent.id) ?? []
  for (const { id, awaited } of errand.jobs.values()) {
    if (!awaited || !known.some((job) => job.id === id)) errand.jobs.delete(id)
  }
  // The end of a job would start a turn.
  host.quietJobs.leave(agent, errand)
  endErrand(host, agent, errand)
}

function stopTrees(host: Host, ids: string[]): void {
  const stopped = host.agents.loadedTrees(ids)
  for (const agent of stopped) {
    const log = logOf(agent)
    endLoggedErrand(host, agent, errandOf(log, stretchesOf(log.events), () => true).errand)
  }
  // A step whose agent only waits for its subagents has no turn that would end as stopped.
  for (const agent of stopped) host.tracker.stepOf(agent)?.halt({ end: 'stopped' })
  host.agents.abort(stopped, { kind: 'user' })
  for (const session of new Set([...ids, ...stopped.map(({ id }) => id)])) {
    host.engine.tell({ type: 'stopped', session })
  }
}

async function stopLetters(host: Host, session: string, letters: string[]): Promise<void> {
  const { ctx, agents, engine, inboxes, background } = host
  const agent = ctx.agents.get(session)
  // A session that is not loaded has no work, but it may have a countdown. One that cannot be read has neither.
  const log = agent ? logOf(agent) : await host.logs.read(session).catch(() => undefined)
  if (!log) return
  const stretches = stretchesOf(log.events)
  const { errand, own } = errandOf(log, stretches, ({ messages }) =>
    messages.some((message) => letters.some((letter) => isAbout(message, letter))),
  )
  const last = stretches.at(-1)
  if (last && own.has(last) && last.turn.ending.end === 'error') engine.tell({ type: 'stopped', session })
  if (!agent) return

  const subagents = [...errand.subagents.keys()].filter((id) => background.resident.has(id))
  for (const id of subagents) agents.messageFilter.silence(id)
  endLoggedErrand(host, agent, errand)
  stopTrees(host, subagents)
  if (errand.current || letters.some((id) => inboxes.isTaken(agent, id))) agents.abort([agent], { kind: 'user' })
}

export async function stopSessions(host: Host, { ids, letters }: StopSessions): Promise<void> {
  stopTrees(host, ids)
  await Promise.all(Object.entries(letters).map(([session, sent = []]) => stopLetters(host, session, sent)))
}

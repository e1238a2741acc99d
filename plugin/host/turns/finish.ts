// When a step's work has ended, and how it is ended early. Every step that uses a session goes by this.

import { setImmediate } from 'node:timers/promises'
import { isSubagent, loadedParent } from '../dsh/logs.ts'
import type { Agent } from '../dsh/types.ts'
import { messageOf } from '../fault.ts'
import type { Host } from '../host.ts'
import type { Errand } from './errand.ts'
import { recordStop, unpark, waiting } from './inbox.ts'
import { causeOf } from './turn.ts'
import type { Work } from './work.ts'

function loadedAgents({ ctx }: Host, work: Work): Agent[] {
  return [...work.errands.keys()].filter((agent) => ctx.agents.get(agent.id) === agent)
}

function isWorking(host: Host, work: Work): boolean {
  const { background } = host
  if ([...work.subagents].some((id) => background.resident.has(id))) return true
  const errand = work.ownErrand()
  if (!work.own || !errand || !loadedAgents(host, work).includes(work.own)) return false
  return work.halted ? !!errand.current : background.isWorking(work.own, errand)
}

/** With no turn running, deals with what would otherwise wait for ever. */
function unstick(host: Host, work: Work): void {
  for (const agent of loadedAgents(host, work)) {
    const errand = work.errands.get(agent)
    const parked = waiting(agent).filter(({ source }) => !source.turnwise)
    if (!errand || parked.length === 0) continue
    const hasNews = parked.some((message) => errand.caused(message))
    if (isSubagent(agent.session.header)) {
      // A subagent stays loaded for as long as it has messages, however its turn has ended.
      if (hasNews) unpark(agent)
      else for (const { id } of parked) agent.inbox.remove(id)
    } else if (hasNews && errand.turns.at(-1)?.ending.end !== 'error') unpark(agent)
  }
}

/** A report that a failed turn left in the inbox is heard when the session is continued, so it is not lost. */
function noteParkedReports(host: Host, work: Work): void {
  const errand = work.ownErrand()
  if (!work.own || !errand || errand.turns.at(-1)?.ending.end !== 'error') return
  if (!loadedAgents(host, work).includes(work.own)) return
  for (const { source } of waiting(work.own)) {
    if (source.kind === 'subagent-settled') errand.subagents.delete(source.senderSessionId ?? '')
  }
}

function tellOfCommands(host: Host, work: Work, resting: boolean): void {
  const jobs = resting ? [...work.errands].flatMap(([agent, errand]) => host.background.runningJobs(agent, errand)) : []
  const waits = jobs.length > 0
  if (waits !== work.waitsForCommands) host.engine.tell({ type: 'waitsForCommands', op: work.id, waits })
  work.waitsForCommands = waits
}

/** Resolves once the step's turn, and all that it set going, has ended. */
export async function workEnded(host: Host, work: Work): Promise<void> {
  for (;;) {
    // DSH hands work on from one part to the next within a tick, and in between nothing seems to be at work.
    await setImmediate()
    const change = work.nextChange()
    const errand = work.ownErrand()
    const last = errand?.turns.at(-1)?.ending
    // Whoever stops the step's turn means all of its work.
    if (last && !work.halted && (last.end === 'stopped' || last.end === 'interrupted')) work.halt(last)
    if (work.own && errand && work.windingDown) host.background.endGoalRounds(work.own, errand)
    if (!isWorking(host, work)) return noteParkedReports(host, work)
    const resting = !work.halted && loadedAgents(host, work).every(({ status }) => status === 'idle')
    tellOfCommands(host, work, resting)
    if (resting) unstick(host, work)
    await change
  }
}

/** Ends the errand's jobs and goal rounds. An agent that was only waiting for such work counts as stopped. */
export function endErrand({ background }: Host, agent: Agent, errand: Errand): void {
  if (agent.status === 'idle' && background.isWorking(agent, errand)) recordStop(agent)
  background.endGoalRounds(agent, errand)
  background.killJobs(agent, errand)
}

/** Aborts the operation's turn, if it has one now, and ends its subagents, jobs and goal rounds. */
export function abortWork(host: Host, work: Work): void {
  const { ctx, agents, tracker } = host
  const serving = loadedAgents(host, work)
  for (const [agent, errand] of work.errands) {
    if (serving.includes(agent)) endErrand(host, agent, errand)
  }
  const subagents = serving.filter(({ session }) => isSubagent(session.header))
  const sessions = ctx.agents.list().filter((agent) => tracker.hasTurnOf(agent, work) && !subagents.includes(agent))
  agents.abort([...sessions, ...subagents], causeOf(work.halted?.end ?? 'cancelled'))
  // One that is not running would not end for being aborted, and one that runs in another process has no agent here.
  for (const subagent of subagents) drain(host, loadedParent(ctx, subagent), [subagent.id])
  for (const [agent, errand] of work.errands) {
    if (serving.includes(agent)) drain(host, agent, [...errand.subagents.keys()])
  }
}

function drain({ ctx, engine, background, agents }: Host, parent: Agent | undefined, children: string[]): void {
  const resident = children.filter((id) => background.resident.has(id))
  if (!parent || resident.length === 0) return
  for (const id of resident) agents.messageFilter.silence(id)
  const draining = ctx.get('subagents')?.drainChildren(parent, resident)
  draining?.catch((error) => engine.warn(`Cannot stop the subagents of ${parent.id}: ${messageOf(error)}`))
}

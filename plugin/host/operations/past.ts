// What sessions' logs say of earlier turns.

import type { Outcome, Report } from '../../protocol.generated.ts'
import { modelName, tokensOf, usageIn } from '../dsh/facts.ts'
import { noSession, parentOf } from '../dsh/logs.ts'
import { sentId } from '../dsh/messages.ts'
import type { Header, Message, SessionEvent } from '../dsh/types.ts'
import type { Host } from '../host.ts'
import { orAbort } from '../signals.ts'
import { Errand } from '../turns/errand.ts'
import { addUsage, bareReport, Turn, type UsageByModel } from '../turns/turn.ts'
import type { Work } from '../turns/work.ts'

/** How the ids of the engine's continue messages begin. */
const CONTINUE = 'turnwise-continue-'

interface Log {
  header: Header
  events: readonly SessionEvent[]
}

/** A turn's events, with those that follow it up to the next turn. */
interface Stretch {
  events: SessionEvent[]
  messages: Message[]
  turn: Turn
}

function stretchesOf(events: readonly SessionEvent[]): Stretch[] {
  const stretches: Stretch[] = []
  for (const event of events) {
    if (event.type === 'turn/start') stretches.push({ events: [], messages: [], turn: new Turn() })
    const stretch = stretches.at(-1)
    stretch?.events.push(event)
    if (event.type === 'user/message') stretch?.messages.push(event.data)
    if (stretch && !stretch.turn.endedAt) stretch.turn.take(event)
  }
  return stretches
}

function fromMessage(stretches: Stretch[], id: string): Stretch[] {
  const first = stretches.findIndex(({ turn }) => turn.took(id))
  return first < 0 ? [] : stretches.slice(first)
}

/** The errand that the first of these turns began. It also has the turns that `alsoHas` says. */
function errandOf(
  { header, events }: Log,
  stretches: Stretch[],
  alsoHas: (stretch: Stretch, followsOwn: boolean) => boolean,
): { errand: Errand; own: Set<Stretch> } {
  const start = stretches[0]?.events[0]?.seq ?? 0
  const mode = events.findLast(({ type, seq }) => type === 'plan/mode' && seq < start)
  const errand = new Errand(mode?.type === 'plan/mode' && mode.data.active, parentOf(header))
  const own = new Set<Stretch>()
  let followsOwn = false
  for (const stretch of stretches) {
    followsOwn =
      own.size === 0 || stretch.messages.some((message) => errand.caused(message)) || alsoHas(stretch, followsOwn)
    if (followsOwn) {
      own.add(stretch)
      errand.begin()
    }
    for (const event of stretch.events) errand.take(event)
  }
  return { errand, own }
}

function usageOf(stretches: Iterable<Stretch>): UsageByModel {
  const usage: UsageByModel = {}
  for (const { events, turn } of stretches) {
    for (const event of events) {
      const used = event.time <= (turn.endedAt ?? event.time) && usageIn(event)
      const model = event.type === 'compaction/summary' ? modelName(event.data) : turn.model
      if (used && model) addUsage(usage, model, tokensOf(used))
    }
  }
  return usage
}

export async function recallFromLog(host: Host, work: Work, op: string, session: string | null): Promise<Report> {
  const log = session && (await host.logs.read(session))
  if (!log) return bareReport({ end: 'interrupted' })
  const { errand, own } = errandOf(log, fromMessage(stretchesOf(log.events), op), () => false)
  const agent = host.ctx.agents.get(session)
  if (agent?.status === 'running' && errand.current) {
    await orAbort(agent.whenIdle(), work.signal)
    return recallFromLog(host, work, op, session)
  }
  await host.logs.flush(session)
  return { ...errand.report(op), usage: usageOf(own) }
}

export async function history(host: Host, session: string, letter: string | null, since: number): Promise<Outcome> {
  const stored = await host.logs.read(session)
  if (!stored) throw noSession(session)
  // The log and the agent's state are taken in one tick, or a turn could end in between and be missed.
  const agent = host.ctx.agents.get(session)
  const log = { header: stored.header, events: agent?.session.snapshotEvents() ?? stored.events }
  const all = stretchesOf(log.events)
  const stretches = letter ? fromMessage(all, letter) : all.filter(({ turn }) => (turn.endedAt ?? Infinity) > since)
  const continues = ({ messages }: Stretch, followsOwn: boolean): boolean =>
    !letter || messages.map(sentId).some((id) => id.startsWith(followsOwn ? CONTINUE : CONTINUE + letter))
  const { errand, own } = errandOf(log, stretches, continues)
  const finished = stretches.filter(({ turn }) => turn.endedAt && (turn.entries.length > 0 || !errand.goal))
  return {
    type: 'history',
    idle: !agent || (agent.status === 'idle' && !host.background.isWorking(agent, errand)),
    turns: finished.map((stretch) => ({ ...stretch.turn.view(errand.jobs), foreign: !own.has(stretch) })),
    unfinished: errand.unfinished(),
  }
}

// What sessions' logs say of earlier turns.

import type { Outcome } from '../../protocol.generated.ts'
import { isSubagent, noSession } from '../dsh/logs.ts'
import type { Host } from '../host.ts'
import { orAbort } from '../signals.ts'
import { outcomeOf, type Turn, turnsOf } from '../turns/turn.ts'
import type { Work } from '../turns/work.ts'

function fromMessage(turns: Turn[], id: string): Turn[] {
  const first = turns.findIndex(({ messages }) => messages.includes(id))
  return first < 0 ? [] : turns.slice(first)
}

export async function recallFromLog(host: Host, work: Work, op: string, session: string | null): Promise<Outcome> {
  const log = session && (await host.logs.read(session))
  if (!log) return { end: 'interrupted', logged: false }
  const since = fromMessage(turnsOf(log.events), op)
  // A subagent's later turns, in which it hears from its own subagents, belong to its task.
  const turns = isSubagent(log.header) ? since : since.slice(0, 1)
  const agent = host.ctx.agents.get(session)
  if (agent?.status === 'running' && turns.some(({ endedAt }) => !endedAt)) {
    await orAbort(agent.whenIdle(), work.signal)
    return recallFromLog(host, work, op, session)
  }
  await host.logs.flush(session)
  return outcomeOf(turns, op)
}

export async function history(host: Host, session: string, letter: string | null, since: number): Promise<Outcome> {
  // Taken with the log and not after it, or a turn could end in between and be missed.
  const idle = host.ctx.agents.get(session)?.status !== 'running'
  const log = await host.logs.read(session)
  if (!log) throw noSession(session)
  const finished = turnsOf(log.events).filter(({ endedAt }) => endedAt)
  const turns = letter ? fromMessage(finished, letter) : finished.filter(({ endedAt = 0 }) => endedAt > since)
  return { end: 'completed', idle, turns: turns.map(({ ending, texts, messages }) => ({ ...ending, texts, messages })) }
}

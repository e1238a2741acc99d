// Making turns fail, and reading what became of them.
import { expect } from '@playwright/test'
import type { FailedTurn, FailedTurns } from '../../plugin/protocol.generated.ts'
import type { Dsh, Session, SessionEvent } from './dsh.ts'
import type { Reply } from './model.ts'
import { said as saidVerbatim } from './sessions.ts'

/** DSH itself tries a request three times before it fails the turn. */
export const OUTAGE: Reply[] = Array(3).fill({ status: 503, text: 'Overloaded' })
/** To the model, it follows the words of the failed turn, which got no reply. */
export const CONTINUE = /(Continue|继续)$/

/** A fresh session whose requests get these replies, in order. */
export async function scripted(dsh: Dsh, ...replies: Reply[]): Promise<Session> {
  const session = await dsh.newSession()
  await dsh.model.on({ session: session.id }, ...replies)
  return session
}

/** With either continue message as `>`. */
export const said = async (dsh: Dsh, session: Session): Promise<(string | undefined)[]> =>
  (await saidVerbatim(dsh, session)).map((text) => text?.replace(CONTINUE, '>'))

export async function turnEnds(dsh: Dsh, session: Session, count: number): Promise<SessionEvent[]> {
  await expect.poll(async () => (await dsh.events(session, 'turn/end')).length).toBeGreaterThanOrEqual(count)
  return dsh.events(session, 'turn/end')
}

export const outcomes = async (dsh: Dsh, session: Session, count: number): Promise<(string | undefined)[]> =>
  (await turnEnds(dsh, session, count)).map(({ data }) => data.reason?.kind)

export const failureOf = async (dsh: Dsh, { id }: Session): Promise<FailedTurn | undefined> =>
  (await dsh.call<FailedTurns>('recovery.list')).turns.find(({ session }) => session === id)

// Keeping logged messages from the model. They stay in the log and on the page.

import { randomUUID } from 'node:crypto'
import { ownMessage, textBlock } from '../dsh/messages.ts'
import type { Block, Session } from '../dsh/types.ts'

/** DSH can only put one message in the place of others, and some providers refuse an empty one. */
const NOTE = '(An earlier message has been withdrawn.)'

/** Withdraws the messages from the first of these events to the last, unless a compaction has replaced either. */
export function withdraw(session: Session, startSeq: number, endSeq: number): void {
  const { nodes } = session.surface
  const start = nodes.indexOf(startSeq)
  const end = nodes.indexOf(endSeq)
  if (start < 0 || end < start) return
  const note = ownMessage(randomUUID(), [textBlock(NOTE)], { kind: 'turnwise', turnwise: { withdraws: startSeq } })
  const surfaceOp = { op: 'replace', startSeq, endSeq } as const
  session.append('user/message', note, { surfaceOp, sourceEventSeqs: nodes.slice(start, end + 1) })
}

/**
 * Withdraws the messages of other steps that the model has not answered. One that the provider refused would otherwise
 * go along with every later request, and one that was edited or stopped would still be acted on.
 */
export function withdrawUnanswered(session: Session, ownPrefix: string): void {
  const events = session.snapshotEvents()
  for (const seq of session.surface.nodes.toReversed()) {
    const event = events[seq]
    if (event?.type === 'assistant/message' || event?.type === 'tool/result') return
    const isSteps = event?.type === 'user/message' && event.data.source.turnwise?.step
    if (isSteps && !event.data.id.startsWith(ownPrefix)) withdraw(session, seq, seq)
  }
}

/** What a step must send again before it can be continued, because it has been withdrawn. */
export function withdrawnContent(session: Session, ownPrefix: string): Block[] | undefined {
  const messages = session.snapshotEvents().filter((event) => event.type === 'user/message')
  const withdrawn = new Set(messages.map(({ data }) => data.source.turnwise?.withdraws))
  const own = messages.filter(({ data }) => data.id.startsWith(ownPrefix))
  return own[own.findLastIndex(({ seq }) => !withdrawn.has(seq)) + 1]?.data.content
}

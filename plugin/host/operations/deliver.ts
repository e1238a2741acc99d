import type { Deliver, Envelope, Outcome } from '../../protocol.generated.ts'
import { markedMessage, ownMessage, sentId, textBlock } from '../dsh/messages.ts'
import type { Agent, Message, Source } from '../dsh/types.ts'
import { faultOf } from '../fault.ts'
import type { Host } from '../host.ts'
import { type Ending, failed } from '../turns/turn.ts'
import type { Work } from '../turns/work.ts'

function asMessage({ id, kind, from, blocks }: Envelope): Message {
  const relayed: Source = { kind: 'agent-message', form: 'relay', senderSessionId: from ?? 'turnwise' }
  const content = blocks.map(textBlock)
  return kind === 'send' ? markedMessage(id, content, { letter: true }) : ownMessage(id, content, relayed)
}

/** Adds each letter's id to `delivered` once it is logged. After one that is not, the rest are taken back. */
async function hand({ engine, inboxes }: Host, work: Work, agent: Agent, parcel: Deliver, delivered: Set<string>) {
  const letters = parcel.letters.filter(({ id }) => !delivered.has(id))
  const postings = letters.map((letter) => ({
    id: letter.id,
    ...inboxes.post(agent, asMessage(letter), parcel.delivery),
  }))
  engine.tell({ type: 'queued', op: work.id })
  let ending: Ending | undefined
  const giveUp = (why: Ending) => {
    ending ??= why
    for (const { id } of letters) inboxes.withdraw(agent, id, why)
  }
  work.onHalt(giveUp)
  await Promise.all(
    postings.map(async ({ id, logged, ended }) => {
      if (await logged.promise) delivered.add(id)
      else giveUp(await ended.promise)
    }),
  )
  return ending
}

export async function deliver(host: Host, work: Work, parcel: Deliver): Promise<Outcome> {
  const { to, letters, recheck } = parcel
  const events = (recheck && (await host.logs.read(to))?.events) || []
  const delivered = new Set(events.flatMap(({ type, data }) => (type === 'user/message' ? [sentId(data)] : [])))
  const complete = () => letters.every(({ id }) => delivered.has(id))
  const ending = complete()
    ? undefined
    : await host.agents
        .reach(to, work.signal, (agent) => hand(host, work, agent, parcel, delivered))
        .catch((error) => work.halted ?? failed(faultOf(error)))
  await host.logs.flush(to)
  return {
    type: 'delivered',
    letters: letters.map(({ id }) => id).filter((id) => delivered.has(id)),
    failure: (!complete() && ending?.failure) || null,
  }
}

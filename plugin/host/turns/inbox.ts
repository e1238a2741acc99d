import { randomUUID } from 'node:crypto'
import type { Delivery } from '../../protocol.generated.ts'
import type { Context } from '../dsh/context.ts'
import { isSubagent } from '../dsh/logs.ts'
import { markedMessage, ownMessage } from '../dsh/messages.ts'
import type { Agent, Message } from '../dsh/types.ts'
import { BLOCKED, type Ending, type Turn } from './turn.ts'
import type { Work } from './work.ts'

/** A message of Turnwise's, from the inbox to the end of the turn that takes it. */
export interface Posting {
  /** The operation whose turn it makes. A letter has none. */
  work?: Work
  taken: boolean
  logged: PromiseWithResolvers<boolean>
  /** How its turn ended, or why it got none. */
  ended: PromiseWithResolvers<Ending>
}

export const waiting = (agent: Agent): Message[] => [...agent.inbox.nextStep, ...agent.inbox.nextTurn]

/** Starts the messages that a failed or stopped turn left parked. Only a new message wakes an agent. */
export function unpark(agent: Agent): void {
  const nudge = async () => {
    const message = ownMessage(randomUUID(), [])
    agent.followup(message)
    agent.inbox.remove(message.id)
  }
  try {
    agent.runMaintenance(nudge)
  } catch {
    // Something else holds the agent, so the nudge is not taken before it is removed.
    nudge()
  }
}

/**
 * Records a Stop in the log of an agent that has no turn to abort. DSH takes a subagent that lost a message for one that
 * was stopped, and tells its parent so.
 */
export function recordStop(agent: Agent): void {
  const message = markedMessage(randomUUID(), [], { stop: true })
  agent.inject(message)
  agent.inbox.remove(message.id)
}

/** Follows Turnwise's messages by their ids. */
export class Inboxes {
  private readonly postings = new WeakMap<Agent, Map<string, Posting>>()

  constructor(ctx: Context) {
    // Left by a crash. The engine sends again what is still wanted.
    ctx.on('agent/created', ({ agent }) => {
      for (const { id, source } of waiting(agent)) if (source.turnwise) agent.inbox.remove(id)
    })
    ctx.on('agent/disposed', ({ agent }) => {
      for (const id of this.of(agent).keys()) this.settle(agent, id, { end: 'interrupted' })
    })
    ctx.on('agent/inbox/discarded', ({ agent, message }) => {
      // Editing or steering a queued message takes it out and puts it back at once.
      queueMicrotask(() => {
        const gone =
          this.of(agent).get(message.id)?.taken === false && !waiting(agent).some(({ id }) => id === message.id)
        if (gone) this.settle(agent, message.id, { end: 'stopped' })
      })
    })
  }

  post(agent: Agent, message: Message, place: Delivery | 'first', work?: Work): Posting {
    const posting: Posting = { work, taken: false, logged: Promise.withResolvers(), ended: Promise.withResolvers() }
    this.of(agent).set(message.id, posting)
    if (place === 'steer') agent.steer(message)
    else if (place === 'queue' || agent.inbox.nextTurn.length === 0) agent.followup(message)
    else {
      agent.inbox.prepend('next-turn', message)
      unpark(agent)
    }
    return posting
  }

  /** Takes a message back, unless a turn has it. */
  withdraw(agent: Agent, id: string, ending: Ending): void {
    if (this.of(agent).get(id)?.taken !== false) return
    this.settle(agent, id, ending)
    agent.inbox.remove(id)
  }

  take(agent: Agent, id: string): Posting | undefined {
    const posting = this.of(agent).get(id)
    if (posting) posting.taken = true
    return posting
  }

  /** Whether the agent's present turn has this message, which may not be in the log yet. */
  isTaken(agent: Agent, id: string): boolean {
    return !!this.of(agent).get(id)?.taken
  }

  log(agent: Agent, id: string): void {
    this.of(agent).get(id)?.logged.resolve(true)
  }

  endTurn(agent: Agent, turn: Turn): void {
    const { ending } = turn
    const postings = this.of(agent)
    for (const [id, { taken }] of postings) {
      if (taken) this.settle(agent, id, ending.end === 'completed' && !turn.took(id) ? BLOCKED : ending)
    }
    if (postings.size === 0) return
    // The engine hands letters over again, after the continue if it sends one.
    const mayBeContinued = ending.end === 'error' && !isSubagent(agent.session.header)
    const letters = mayBeContinued ? [...postings].filter(([, { work }]) => !work) : []
    agent.whenIdle().then(() => {
      for (const [id] of letters) this.withdraw(agent, id, { end: 'cancelled' })
      if (agent.status === 'idle' && waiting(agent).some(({ id }) => postings.has(id))) unpark(agent)
    })
  }

  private settle(agent: Agent, id: string, ending: Ending): void {
    const posting = this.of(agent).get(id)
    this.of(agent).delete(id)
    posting?.logged.resolve(false)
    posting?.ended.resolve(ending)
  }

  private of(agent: Agent): Map<string, Posting> {
    const postings = this.postings.get(agent) ?? new Map()
    this.postings.set(agent, postings)
    return postings
  }
}

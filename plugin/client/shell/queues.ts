// A request that is refused for its flow's queues puts a question to the person, wherever it was made.
import type { Fault, ListQueues, Methods } from '../../protocol.generated.ts'
import { createStore } from './store.ts'

export type QueueChoice = 'allowed' | 'local' | 'cancelled'

export interface QueueQuestion {
  fault: Fault
  /** Names the flow that was refused. */
  flow: ListQueues
  mayRunHere: boolean
}

export const queueQuestion = createStore<(QueueQuestion & { answer(choice: QueueChoice): void }) | undefined>(undefined)

export function askAboutQueues(question: QueueQuestion): Promise<QueueChoice> {
  queueQuestion.getSnapshot()?.answer('cancelled')
  return new Promise((resolve) => {
    const answer = (choice: QueueChoice): void => {
      queueQuestion.set(undefined)
      resolve(choice)
    }
    queueQuestion.set({ ...question, answer })
  })
}

const FLOW_OF: { [M in keyof Methods]?: (params: Methods[M]['params']) => ListQueues } = {
  'run.start': ({ target, caller, cwd }) => ({ target, session: caller, cwd }),
  'run.again': ({ id }) => ({ run: id }),
  'run.fork': ({ id, target }) => ({ run: id, target }),
  'run.resume': ({ id, target }) => ({ run: id, target, withSessionFlow: true }),
  'run.edit': ({ id, target }) => ({ run: id, target, withSessionFlow: true }),
  'session.start': ({ session }) => ({ session }),
  'session.load': ({ session, reference }) => ({ session, target: { reference } }),
  'trigger.enable': ({ id, cwd }) => ({ target: { reference: id }, cwd }),
}

/** Undefined if the person can do nothing about this fault here. */
export function questionFor<M extends keyof Methods>(
  method: M,
  params: Methods[M]['params'],
  fault: Fault,
): QueueQuestion | undefined {
  const flow = ['queue-not-allowed', 'workers-unavailable'].includes(fault.code) && FLOW_OF[method]?.(params)
  return flow ? { fault, flow, mayRunHere: method !== 'session.load' } : undefined
}

// Starting runs and waiting for them, through the engine's API.
import { randomUUID } from 'node:crypto'
import { expect } from '@playwright/test'
import type {
  EntryView,
  Run,
  RunChanges,
  RunData,
  RunState,
  StartRuns,
  VisitView,
} from '../../plugin/protocol.generated.ts'
import type { Dsh } from './dsh.ts'

/** Links the steps one after another, in the order written. */
export function chain(steps: Record<string, object>): Record<string, object> {
  const ids = Object.keys(steps)
  return Object.fromEntries(ids.map((id, index) => [id, { next: ids[index + 1], ...steps[id] }]))
}

/** Starts a flow, given as an object or by its reference in the library. */
export async function startRun(dsh: Dsh, flow: object | string, options: Partial<StartRuns> = {}): Promise<Run> {
  const target = typeof flow === 'string' ? { reference: flow } : { source: { flow } }
  const cwd = options.caller ? undefined : dsh.folder()
  const [run] = await dsh.call<[Run]>('run.start', { target, inputs: [{}], origin: 'page', cwd, ...options })
  return run
}

/** Waits until the run is in this state, and gives it with its input and output. */
export async function runIn(dsh: Dsh, { id }: { id: string }, state: RunState): Promise<RunData> {
  const read = () => dsh.call<RunData>('run.data', { id })
  await expect
    .poll(async () => (await read()).run, { intervals: [20, 50, 100], timeout: 60_000 })
    .toEqual(expect.objectContaining({ state }))
  return read()
}

/** Waits until the run is over, or paused with no work under way, and expects this state. */
export async function settled(dsh: Dsh, { id }: { id: string }, state: RunState = 'done'): Promise<RunData> {
  const data = await dsh.call<RunData>('run.wait', { id })
  expect(data.run.state, data.run.reason?.message).toBe(state)
  return data
}

export async function visitsOf(dsh: Dsh, { id }: { id: string }): Promise<VisitView[]> {
  return (await dsh.call<RunChanges>('run.get', { id })).visits
}

/** The lanes or items of the run's first visit. */
export const lanesOf = (dsh: Dsh, { id }: { id: string }): Promise<VisitView[]> =>
  dsh.call('visit.lanes', { id, visit: 0 })

/** Puts the flow in the library, and gives its id. */
export const addToLibrary = async (dsh: Dsh, flow: object): Promise<string> =>
  (await dsh.call<EntryView>('library.create', { name: randomUUID(), source: { flow } })).entry.id

/** Makes these steps the session's flow. */
export const saveFlow = (dsh: Dsh, { id: session }: { id: string }, steps: object): Promise<unknown> =>
  dsh.call('session.save', { session, source: { flow: { steps } } })

export async function startInSession(dsh: Dsh, session: { id: string }, steps: object): Promise<Run> {
  await saveFlow(dsh, session, steps)
  return dsh.call<Run>('session.start', { session: session.id })
}

/** The output of a step's last visit. */
export async function outputOf(dsh: Dsh, run: { id: string }, step: string): Promise<unknown> {
  const visit = (await visitsOf(dsh, run)).findLast((visit) => visit.step === step)?.id
  return (await dsh.call<{ output?: unknown }>('visit.get', { id: run.id, visit })).output
}

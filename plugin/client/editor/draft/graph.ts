// Reading a flow as a graph.
import { type Flow, type Port, portsByKind, type Step } from '../../../protocol.generated.ts'

export type Steps = Record<string, Step>

export interface Outlet {
  from: string
  port: Port
}

export interface Link extends Outlet {
  to: string
}

const NO_STEPS: Steps = {}

export const stepsOf = (flow: Flow): Steps => flow.steps ?? NO_STEPS
export const stepIn = (flow: Flow, id: string): Step | undefined =>
  Object.hasOwn(stepsOf(flow), id) ? stepsOf(flow)[id] : undefined
/** A `fail` leads on only where it may be skipped. */
export const portsOf = (step: Step): Port[] =>
  step.kind === 'fail' && (step.when || step.next) ? ['next'] : portsByKind[step.kind]
export const listed = (targets: string | string[] | undefined): string[] => [targets ?? []].flat()
export const linkId = ({ from, port, to }: Link): string => JSON.stringify([from, port, to])

export function startOf(flow: Flow): string[] {
  const named = listed(flow.start)
  return named.length ? named : Object.keys(stepsOf(flow)).slice(0, 1)
}

/** The links that can be drawn. The engine reports the others as problems. */
export const linksFrom = (flow: Flow, from: string): Link[] => {
  const step = stepIn(flow, from)
  if (!step) return []
  return portsOf(step).flatMap((port) =>
    [...new Set(listed(step[port]))].filter((to) => stepIn(flow, to)).map((to) => ({ from, port, to })),
  )
}

export const linksOf = (flow: Flow): Link[] => Object.keys(stepsOf(flow)).flatMap((id) => linksFrom(flow, id))

/** The first port that leads nowhere yet, `error` aside. */
export function freeOutlet(flow: Flow, from: string): Outlet | undefined {
  const step = stepIn(flow, from)
  const port = step && portsOf(step).find((own) => own !== 'error' && !listed(step[own]).length)
  return port && { from, port }
}

/** The steps that can run before this one, nearest first. */
export function upstreamOf(flow: Flow, id: string): string[] {
  const incoming = Map.groupBy(linksOf(flow), (link) => link.to)
  const found = new Set(incoming.get(id)?.map((link) => link.from))
  for (const step of found) for (const { from } of incoming.get(step) ?? []) found.add(from)
  return [...found]
}

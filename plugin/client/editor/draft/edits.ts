// Changes to a flow's shape. Each returns a new flow in which untouched steps keep their identity.
import { allPorts, type Document, type Flow, type Port, type Step } from '../../../protocol.generated.ts'
import { call, freeName, type Point } from '../../shared/index.ts'
import { type Link, linksOf, listed, type Outlet, portsOf, startOf, stepIn, stepsOf } from './graph.ts'
import { freePlace, type Places, placesOf, ROW, snap } from './layout.ts'
import { isTakenAround, type Level } from './levels.ts'

export function targets(ids: string[]): string | string[] | undefined {
  const unique = [...new Set(ids)]
  return unique.length > 1 ? unique : unique[0]
}

function mapSteps(flow: Flow, change: (step: Step, id: string) => Step): Flow {
  return {
    ...flow,
    steps: Object.fromEntries(Object.entries(stepsOf(flow)).map(([id, step]) => [id, change(step, id)])),
  }
}

export function changeStep(flow: Flow, id: string, change: (step: Step) => Step): Flow {
  const step = stepIn(flow, id)
  return step ? { ...flow, steps: { ...flow.steps, [id]: change(step) } } : flow
}

/** Moves these cards. The others get their present place written down, so that none jumps later. */
export function place(flow: Flow, moved: Places = new Map()): Flow {
  const places = placesOf(flow)
  return mapSteps(flow, (step, id) => {
    const to = moved.get(id) ?? (step.at ? undefined : places.get(id))
    return to ? { ...step, at: [Math.round(to.x), Math.round(to.y)] } : step
  })
}

export function shift(flow: Flow, ids: Iterable<string>, by: Point): Flow {
  const moving = new Set(ids)
  const moved = [...placesOf(flow)].filter(([id]) => moving.has(id))
  return place(flow, new Map(moved.map(([id, { x, y }]) => [id, { x: x + by.x, y: y + by.y }])))
}

function retarget(flow: Flow, { from, port }: Outlet, change: (ids: string[]) => string[]): Flow {
  return changeStep(place(flow), from, (step) => ({ ...step, [port]: targets(change(listed(step[port]))) }))
}

export const connect = (flow: Flow, link: Link): Flow => retarget(flow, link, (ids) => [...ids, link.to])

export const disconnect = (flow: Flow, link: Link): Flow =>
  retarget(flow, link, (ids) => ids.filter((id) => id !== link.to))

export const freeId = (level: Level, base: string): string =>
  freeName(base, (id) => !!stepIn(level.flow, id) || isTakenAround(level, id))

/** Where a new step goes: at a point, after a port, or into a link. */
export interface Slot {
  at: Point
  after?: Outlet
  before?: string
}

export function addStep(flow: Flow, id: string, step: Step, { at, after, before }: Slot): Flow {
  let next = place(flow)
  if (after && before !== undefined) {
    const places = placesOf(next)
    const lack = at.y + ROW - (places.get(before)?.y ?? 0)
    const lower = [...places].filter(([, { y }]) => y > at.y - ROW / 2).map(([other]) => other)
    if (lack > 0 && lower.includes(before)) next = shift(next, lower, { x: 0, y: lack })
  }
  const { x, y } = freePlace(placesOf(next), at)
  const port = portsOf(step)[0]
  const onward = before !== undefined && port ? { [port === 'again' ? 'exit' : port]: before } : {}
  next = { ...next, steps: { ...next.steps, [id]: { ...step, ...onward, at: [x, y] } } }
  if (!after) return next
  return retarget(next, after, (ids) =>
    before === undefined ? [...ids, id] : ids.map((to) => (to === before ? id : to)),
  )
}

function mapTargets(flow: Flow, change: (to: string, from: string) => string[]): Flow {
  return mapSteps(flow, (step, id) => {
    const changed = allPorts.flatMap((port) => {
      const before = listed(step[port])
      const after = before.flatMap((to) => change(to, id))
      return String(before) === String(after) ? [] : [[port, targets(after)]]
    })
    return changed.length ? { ...step, ...Object.fromEntries(changed) } : step
  })
}

function only(flow: Flow, keep: (id: string) => boolean): Flow {
  return { ...flow, steps: Object.fromEntries(Object.entries(stepsOf(flow)).filter(([id]) => keep(id))) }
}

/** A choice has several ways on. Linking to all of them would run them together, so the first takes its place. */
const ONWARD_PORTS: Port[] = ['next', 'then', 'else', 'exit']

const heirsOf = (step: Step | undefined): string[] =>
  ONWARD_PORTS.map((port) => listed(step?.[port])).find((ids) => ids.length) ?? []

/** A single step that is taken out of a chain leaves the chain whole. */
export function removeSteps(flow: Flow, ids: string[]): Flow {
  const gone = new Set(ids)
  const heirs = ids.length === 1 ? heirsOf(stepIn(flow, ids[0] ?? '')).filter((to) => !gone.has(to)) : []
  const kept = only(place(flow), (id) => !gone.has(id))
  const next = mapTargets(kept, (to, from) => (gone.has(to) ? heirs.filter((heir) => heir !== from) : [to]))
  if (!startOf(flow).some((id) => gone.has(id))) return next
  const onward = linksOf(flow).filter(({ from, to }) => gone.has(from) && !gone.has(to))
  const rest = startOf(flow).filter((id) => !gone.has(id))
  return { ...next, start: targets(rest.length ? rest : heirs.length ? heirs : onward.slice(0, 1).map(({ to }) => to)) }
}

/** These steps as a flow of their own, with their cards where they are now. */
export const excerpt = (flow: Flow, steps: string[]): Promise<Document> =>
  call('flow.excerpt', { source: { flow: place(flow) }, steps })

/** Adds another flow's steps under free ids, clear of the cards that are there. */
export async function merge(level: Level, other: Flow, near: Point): Promise<{ flow: Flow; added: string[] }> {
  const { flow } = level
  const taken = new Set([...Object.keys(stepsOf(flow)), ...Object.keys(stepsOf(other))])
  const names = new Map<string, string>()
  for (const id of Object.keys(stepsOf(other)).filter(
    (clashing) => stepIn(flow, clashing) || isTakenAround(level, clashing),
  )) {
    const name = freeName(id.replace(/(?<=\D)\d+$/, ''), (tried) => taken.has(tried) || isTakenAround(level, tried))
    taken.add(name)
    names.set(id, name)
  }
  const incoming = place(await call('flow.rename', { source: { flow: other }, steps: Object.fromEntries(names) }))
  const added = Object.keys(stepsOf(incoming))
  const own = [...placesOf(incoming).values()]
  const least = (axis: 'x' | 'y') => own.reduce((low, point) => Math.min(low, point[axis]), Number.POSITIVE_INFINITY)
  const by = { x: snap(near.x - least('x')), y: snap(near.y - least('y')) }
  const places = placesOf(flow)
  for (const { x, y } of own) by.x = freePlace(places, { x: x + by.x, y: y + by.y }).x - x
  const steps = { ...place(flow).steps, ...shift(incoming, added, by).steps }
  const newInputs = Object.entries(other.inputs ?? {}).filter(([name]) => !Object.hasOwn(flow.inputs ?? {}, name))
  const start = places.size ? flow.start : incoming.start
  const files = other.files ? { ...other.files, ...flow.files } : flow.files
  return { flow: { ...flow, start, files, inputs: { ...flow.inputs, ...Object.fromEntries(newInputs) }, steps }, added }
}

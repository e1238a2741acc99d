// Where cards go. They all have one size, so nothing needs measuring and only the visible ones are drawn.
import dagre from '@dagrejs/dagre'
import type { Flow } from '../../../protocol.generated.ts'
import type { Point } from '../../shared/index.ts'
import { linksFrom, startOf, stepIn, stepsOf } from './graph.ts'

export const CARD = { width: 232, height: 80 }
export const GAP = { x: 40, y: 56 }
export const GRID = 8
export const COLUMN = CARD.width + GAP.x
export const ROW = CARD.height + GAP.y

/** A layered layout takes far more than linear time, so a large flow is laid out in blocks, side by side. */
const BLOCK_STEPS = 50

export type Places = Map<string, Point>

export const snap = (length: number): number => Math.round(length / GRID) * GRID

/** Depth-first from the start, and then whatever that does not reach. */
function walkOrder(flow: Flow): string[] {
  const seen = new Set<string>()
  const stack = [...startOf(flow), ...Object.keys(stepsOf(flow))].reverse()
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    if (seen.has(id) || !stepIn(flow, id)) continue
    seen.add(id)
    for (const { to } of linksFrom(flow, id).reverse()) stack.push(to)
  }
  return [...seen]
}

function layOutBlock(flow: Flow, ids: string[]): Point[] {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: GAP.x, ranksep: GAP.y, edgesep: GAP.x })
  const names = new Map(ids.map((id, index) => [id, `n${index}`]))
  for (const name of names.values()) graph.setNode(name, { ...CARD })
  // Links back up are left out: they are drawn around the cards, and would only bend the way down.
  const walked = new Map<string, 'open' | 'done'>()
  const walk = (id: string, name: string) => {
    if (walked.has(id)) return
    walked.set(id, 'open')
    for (const { to } of linksFrom(flow, id)) {
      const target = names.get(to)
      if (!target || walked.get(to) === 'open') continue
      graph.setEdge(name, target, {})
      walk(to, target)
    }
    walked.set(id, 'done')
  }
  for (const [id, name] of names) walk(id, name)
  // The heuristic knows nothing of ports, and would swap a branch's two arms.
  dagre.layout(graph, { disableOptimalOrderHeuristic: true })
  return [...names.values()].map((name) => graph.node(name))
}

/** Lays out the steps that have no place among `places`, to the right of those that have. */
export function layOut(flow: Flow, places: Places = new Map()): Places {
  const ids = walkOrder(flow).filter((id) => !places.has(id))
  let left = [...places.values()].reduce((most, { x }) => Math.max(most, x + COLUMN), 0)
  for (let first = 0; first < ids.length; first += BLOCK_STEPS) {
    const block = ids.slice(first, first + BLOCK_STEPS)
    const centres = layOutBlock(flow, block)
    const shift = left - Math.min(...centres.map(({ x }) => x))
    for (const [index, { x, y }] of centres.entries()) {
      places.set(block[index] ?? '', { x: snap(x + shift), y: snap(y - CARD.height / 2) })
      left = Math.max(left, x + shift + COLUMN + GAP.x)
    }
  }
  return places
}

let latest: { shape: string; places: Places } | undefined

/** Each step's own place, or else a computed one. Editing a step's fields computes nothing anew. */
export function placesOf(flow: Flow): Places {
  const steps = Object.entries(stepsOf(flow))
  const own: Places = new Map(steps.flatMap(([id, { at }]) => (at ? [[id, { x: at[0], y: at[1] }]] : [])))
  if (own.size === steps.length) return own
  const shape = JSON.stringify([flow.start, steps.map(([id, { at }]) => [id, at, linksFrom(flow, id)])])
  if (latest?.shape !== shape) latest = { shape, places: layOut(flow, own) }
  return latest.places
}

/** The nearest place to the right of `wanted` where a card covers no other. */
export function freePlace(places: Places, wanted: Point): Point {
  const inRow = [...places.values()].filter(({ y }) => Math.abs(y - wanted.y) < CARD.height + GRID)
  let { x } = wanted
  for (const other of inRow.sort((a, b) => a.x - b.x))
    if (Math.abs(other.x - x) < CARD.width + GRID) x = other.x + COLUMN
  return { x: snap(x), y: snap(wanted.y) }
}

/** The closest card in a direction, preferring those straight ahead. */
export function neighbour(places: Places, from: Point, direction: Point): string | undefined {
  let best: { id?: string; distance: number } = { distance: Number.POSITIVE_INFINITY }
  for (const [id, { x, y }] of places) {
    const ahead = (x - from.x) * direction.x + (y - from.y) * direction.y
    const aside = Math.abs((x - from.x) * direction.y + (y - from.y) * direction.x)
    if (ahead > 0 && ahead + 2 * aside < best.distance) best = { id, distance: ahead + 2 * aside }
  }
  return best.id
}

// The canvas shows one level of a flow at a time: its own steps, or those of an `each`, a block or an ending.
import { allPorts, type Flow, type Problem, type Step } from '../../../protocol.generated.ts'
import { freeName } from '../../shared/index.ts'
import { listed, stepIn, stepsOf } from './graph.ts'

export const ENDINGS = ['on_failure', 'finally'] as const
export type Ending = (typeof ENDINGS)[number]

export interface Level {
  /** Its steps as a flow. */
  flow: Flow
  /** The ids that lead to it, from the outside in. */
  path: string[]
  outer?: Level
  /** The step that holds it. An ending has none. */
  holder?: Step
  /** For one step that is written without a block around it: the id that it goes by on the canvas. */
  lone?: string
}

/** Where a problem is. */
export type Place = Pick<Problem, 'within' | 'step' | 'field'>

export const holdsSteps = (step: Step | undefined): boolean => step?.kind === 'each' || step?.kind === 'block'

/** This level and those around it, from the inside out. */
export const outwards = (level: Level | undefined): Level[] => (level ? [level, ...outwards(level.outer)] : [])

/** An inner step that took such an id would hide an outer one. */
export const isTakenAround = (level: Level, id: string): boolean =>
  outwards(level.outer).some(({ flow }) => stepIn(flow, id))

const endingAt = ({ flow, outer }: Level, id: string): Ending | undefined =>
  outer || stepIn(flow, id) ? undefined : ENDINGS.find((ending) => ending === id)

/** What is written where the steps inside `id` go. */
function contentAt(level: Level, id: string): Step | undefined {
  const ending = endingAt(level, id)
  const holder = stepIn(level.flow, id)
  if (ending) return level.flow[ending]
  return holder?.kind === 'each' ? holder.do : holder
}

const loneIdOf = (outer: Level, step: Step): string =>
  freeName(step.kind, (id) => outwards(outer).some(({ flow }) => stepIn(flow, id)))

export function inside(outer: Level, id: string): Level | undefined {
  const holder = stepIn(outer.flow, id)
  if (!holdsSteps(holder) && !endingAt(outer, id)) return undefined
  const content = contentAt(outer, id)
  const { on_failure: _onFailure, finally: _finally, start: _start, ...settings } = outer.flow
  const level = { path: [...outer.path, id], outer, holder }
  if (!content) return { ...level, flow: { ...settings, steps: {} } }
  if (content.kind === 'block') return { ...level, flow: { ...settings, start: content.start, steps: content.steps } }
  const lone = loneIdOf(outer, content)
  return { ...level, lone, flow: { ...settings, steps: { [lone]: content } } }
}

/** As far as the path still leads. */
export function levelAt(flow: Flow, path: string[]): Level {
  let level: Level = { flow, path: [] }
  for (const id of path) {
    const next = inside(level, id)
    if (!next) break
    level = next
  }
  return level
}

/** The path as the engine names it, where a lone step has no id. */
export const withinOf = (level: Level): string[] =>
  outwards(level)
    .reverse()
    .flatMap(({ path, outer }) => (outer && !outer.lone ? path.slice(-1) : []))

/** One step stays without a block for as long as it can. */
function contentFor(outer: Level, before: Step | undefined, { steps = {}, start }: Flow): Step | undefined {
  const [first, ...others] = Object.entries(steps)
  if (before?.kind === 'block') return { ...before, start, steps }
  if (!first) return undefined
  const [id, step] = first
  const needsBlock =
    others.length > 0 ||
    id !== loneIdOf(outer, step) ||
    ['branch', 'loop', 'block'].includes(step.kind) ||
    allPorts.some((port) => listed(step[port]).length)
  if (needsBlock) return { kind: 'block', start, steps }
  return step.at?.some(Boolean) ? step : { ...step, at: undefined }
}

/** The whole flow, once this level is `edited`. */
export function wholeWith({ outer, path, holder }: Level, edited: Flow): Flow {
  const id = path.at(-1)
  if (!outer || id === undefined) return edited
  const content = contentFor(outer, contentAt(outer, id), edited)
  const isEmpty = content?.kind === 'block' && !Object.keys(stepsOf(edited)).length
  const inline = isEmpty ? undefined : content
  // An edit may bring settings along, as a paste brings inputs.
  const { start: _start, steps: _steps, ...settings } = edited
  const around = { ...outer.flow, ...settings }
  if (!holder) return wholeWith(outer, { ...around, [id]: inline })
  const step = holder.kind === 'each' ? { ...holder, do: inline } : (content ?? holder)
  return wholeWith(outer, { ...around, steps: { ...around.steps, [id]: step } })
}

/** Of the problems of the level around this one, those that are this one's, named from here. */
function problemsInside<Found extends Place>({ path, holder, lone }: Level, problems: Found[]): Found[] {
  const id = path.at(-1)
  const prefix = holder ? 'do.' : ''
  return problems.flatMap((problem): Found[] => {
    const [first, ...rest] = problem.within ?? []
    if (first === id) return [{ ...problem, within: lone ? [lone, ...rest] : rest }]
    const isOfLone = lone && first === undefined && problem.step === id && (problem.field ?? '').startsWith(prefix)
    return isOfLone ? [{ ...problem, step: lone, field: problem.field?.slice(prefix.length) }] : []
  })
}

export const problemsAt = (level: Level, all: Problem[]): Problem[] =>
  level.outer ? problemsInside(level, problemsAt(level.outer, all)) : all

/** The level that has the problem's step, and that step's id there. */
export function placeOfProblem(level: Level, problem: Place): { level: Level; step?: string } {
  const { step } = problem
  const id = problem.within?.[0] ?? (step === undefined ? undefined : endingAt(level, step))
  const inner = id === undefined ? undefined : inside(level, id)
  const [own] = inner ? problemsInside(inner, [problem]) : []
  return inner && own ? placeOfProblem(inner, own) : { level, step }
}

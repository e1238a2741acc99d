// Turns a flow and its run into xyflow's nodes and edges. What did not change keeps its identity, and is not drawn again.
import type { Edge, Node } from '@xyflow/react'
import { useMemo, useRef } from 'react'
import { shallow } from 'zustand/shallow'
import type { Flow, Problem, Step, VisitView } from '../../../protocol.generated.ts'
import { type Link, linkId, linksOf, startOf, stepIn, stepsOf } from '../draft/graph.ts'
import { CARD, type Places, placesOf } from '../draft/layout.ts'
import { summaryOf } from '../inspector/kinds/index.ts'
import type { ShownRun } from '../shown-run.ts'
import { useProblems, useView } from '../workbench.ts'
import { INLET, outletsOf } from './ports.ts'

type CardData = {
  step: Step
  isStart: boolean
  problem?: Problem
  /** The step's latest visit. */
  visit?: VisitView
  /** What the card says about the step is no longer what ran. */
  edited: boolean
  /** The id of the run, if it is a dry one. */
  rehearsal?: string
}

export type CardNode = Node<CardData, 'card'>
export type LinkEdge = Edge<{ link: Link; taken: boolean; sourceLeft: number }, 'link'>

/** Makes an element only if its facts differ from those of the last time. */
function useKept<Element>() {
  const kept = useRef(new Map<string, { facts: unknown[]; element: Element }>()).current
  return useRef((id: string, facts: unknown[], make: () => Element): Element => {
    const before = kept.get(id)
    if (before && shallow(before.facts, facts)) return before.element
    const element = make()
    kept.set(id, { facts, element })
    return element
  }).current
}

export function useElements(
  flow: Flow,
  { run, visits, flow: ran }: ShownRun,
  dragged: Places,
): { nodes: CardNode[]; edges: LinkEdge[] } {
  const problems = useProblems()
  const selected = useView((state) => state.selected)
  const selectedLinks = useView((state) => state.selectedLinks)
  const places = useMemo(() => placesOf(flow), [flow])
  const links = useMemo(() => linksOf(flow).map((link) => ({ link, id: linkId(link) })), [flow])
  const keptNode = useKept<CardNode>()
  const keptEdge = useKept<LinkEdge>()
  const rehearsal = run?.dry ? run.id : undefined

  const nodes = useMemo(() => {
    const [chosen, start] = [new Set(selected), new Set(startOf(flow))]
    const latest = new Map(visits.map((visit) => [visit.step, visit]))
    const byStep = Map.groupBy(problems, ({ within, step }) => within?.[0] ?? step)
    return Object.entries(stepsOf(flow)).map(([id, step]) => {
      const own = byStep.get(id)
      const problem = own?.find(({ severity }) => severity === 'error') ?? own?.[0]
      const visit = latest.get(id)?.kind === step.kind ? latest.get(id) : undefined
      const before = ran && visit && stepIn(ran, id)
      const edited = !!before && summaryOf(before) !== summaryOf(step)
      const data = { step, isStart: start.has(id), problem, visit, edited, rehearsal }
      const position = dragged.get(id) ?? places.get(id) ?? { x: 0, y: 0 }
      return keptNode(id, [...Object.values(data), position.x, position.y, chosen.has(id)], () => ({
        id,
        type: 'card',
        data,
        position,
        selected: chosen.has(id),
        ...CARD,
        measured: CARD,
        handles: [INLET, ...outletsOf(step)],
      }))
    })
  }, [flow, places, dragged, selected, problems, visits, ran, rehearsal, keptNode])

  const edges = useMemo(() => {
    const chosen = new Set(selectedLinks)
    const taken = new Set(
      visits.flatMap(({ step, port, to }) => (port ? to.map((next) => linkId({ from: step, port, to: next })) : [])),
    )
    return links.map(({ id, link }) => {
      const sourceLeft = (dragged.get(link.from) ?? places.get(link.from))?.x ?? 0
      return keptEdge(id, [taken.has(id), chosen.has(id), sourceLeft], () => ({
        id,
        type: 'link',
        source: link.from,
        sourceHandle: link.port,
        target: link.to,
        selected: chosen.has(id),
        ariaLabel: `${link.from} ${link.port} → ${link.to}`,
        data: { link, taken: taken.has(id), sourceLeft },
      }))
    })
  }, [links, places, dragged, selectedLinks, visits, keptEdge])

  return { nodes, edges }
}

import { type AgentState, modelOf, stateOf, tokensOf } from '../fleet/sessions.tsx'
import type { SessionList, SessionRow, SessionStatus } from '../shared/index.ts'

export interface Agent {
  id: string
  parent?: string
  name: string
  /** 0 for the root. */
  level: number
  state: AgentState
  model?: string
  tokens: number
  /** Of all the agents below it: how many, how many at work, and their tokens. */
  below: number
  busyBelow: number
  tokensBelow: number
}

export const isBusy = ({ state }: Pick<Agent, 'state'>): boolean => state === 'running' || state === 'asking'

/** A fork names its source as its parent too, but it is the root of a tree of its own. */
const parentOf = (row: SessionRow | undefined): string | undefined =>
  row?.origin === 'subagent' ? row.parentId : undefined

/** The whole tree that `session` is in, each agent before those that it started. */
export function treeOf(session: string, rows: SessionList['byId'], statuses: Map<string, SessionStatus>): Agent[] {
  let root = rows[session]
  for (let up = root; up; up = rows[parentOf(up) ?? '']) root = up
  const children = Map.groupBy(
    Object.values(rows).flatMap((row) => row ?? []),
    parentOf,
  )
  const agents: Agent[] = []
  const visit = (row: SessionRow, name: string, level: number): Agent => {
    const agent = {
      id: row.id,
      parent: parentOf(row),
      name,
      level,
      state: stateOf(row, statuses.get(row.id)),
      model: modelOf(row),
      tokens: tokensOf(row) ?? 0,
      below: 0,
      busyBelow: 0,
      tokensBelow: 0,
    }
    agents.push(agent)
    // The parent's catalogue has the children's names, and the order in which it started them.
    const catalog = new Map(row.projectionValues?.subagentCatalog?.map(({ id, label }, at) => [id, { label, at }]))
    const place = ({ id }: SessionRow) => catalog.get(id)?.at ?? catalog.size
    for (const childRow of children.get(row.id)?.sort((a, b) => place(a) - place(b)) ?? []) {
      const child = visit(childRow, catalog.get(childRow.id)?.label ?? childRow.displayTitle, level + 1)
      agent.below += child.below + 1
      agent.busyBelow += child.busyBelow + Number(isBusy(child))
      agent.tokensBelow += child.tokensBelow + child.tokens
    }
    // Its subagents' results will wake it again.
    if (agent.busyBelow > 0 && ['done', 'idle'].includes(agent.state)) agent.state = 'delegating'
    return agent
  }
  if (root) visit(root, root.displayTitle, 0)
  return agents
}

/** The agents that match and those above them, without the ones inside a collapsed agent. */
export function visible(agents: Agent[], matches: (agent: Agent) => boolean, collapsed: Set<string>): Agent[] {
  const wanted = new Set<string | undefined>()
  for (const agent of agents.toReversed()) {
    if (matches(agent) || wanted.has(agent.id)) wanted.add(agent.id).add(agent.parent)
  }
  const hidden = new Set<string | undefined>()
  return agents.filter(({ id, parent }) => {
    if (hidden.has(parent) || collapsed.has(id)) hidden.add(id)
    return wanted.has(id) && !hidden.has(parent)
  })
}

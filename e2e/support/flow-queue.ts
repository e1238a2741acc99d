// dsh-flow-queue's routes, as a script sees them.
import { readFileSync } from 'node:fs'
import { expect } from '@playwright/test'
import type { Dsh, Session } from './dsh.ts'

interface Graph {
  nodes: { id: string; status: string }[]
  run: { state: string }
}

export const OFTEN = { intervals: [20, 50, 100], timeout: 60_000 }

export const sample = (name: string): string =>
  readFileSync(new URL(`../../crates/interop/tests/samples/flow-queue/${name}.json`, import.meta.url), 'utf8')

async function valueIn<Value>(response: Response): Promise<Value> {
  const { ok, value, error } = await response.json()
  if (!ok) throw Object.assign(new Error(error.message), { code: error.code, status: response.status })
  return value
}

/** One session, through the routes alone. */
export function client(dsh: Dsh, session: Session) {
  const get = <Value>(route: string, query = '') =>
    dsh.fetch(`/flow-queue/api/${route}?sessionId=${session.id}${query}`).then(valueIn<Value>)
  const post = (route: string, op: string, fields: object = {}) =>
    dsh.fetch(`/flow-queue/api/${route}`, { json: { sessionId: session.id, op, ...fields } }).then(valueIn)
  const command = (op: string, fields?: object) => post('command', op, fields)
  const state = async () => {
    const graph = await get<Graph>('state')
    const visited = graph.nodes.filter((node) => node.status !== 'idle').map((node) => node.id)
    return { ...graph, visited: visited.sort(), node: Object.fromEntries(graph.nodes.map((node) => [node.id, node])) }
  }
  /** Waits until the run is not running, and expects that of its nodes too. */
  const settled = async () => {
    await expect.poll(async () => (await state()).run.state, OFTEN).not.toBe('running')
    const after = await state()
    expect(after.nodes.filter(({ status }) => status === 'running')).toEqual([])
    return after
  }
  const run = (fields?: object) => command('run.start', fields).then(settled)
  return { ...session, get, post, command, state, settled, run }
}

// How long the tools, the routes and the page's requests take, with a small and a large job.
import { expect, test } from '../support/index.ts'
import { settled, startRun } from '../support/runs.ts'
import { pipelineRoute } from '../support/tools.ts'
import { time } from './report.ts'

for (const [steps, runs, bytes] of [
  [9, 10, 1_000],
  [9_000, 100_000, 10_000_000],
]) {
  test(`${steps} steps, ${runs} stored runs, an output of ${bytes} bytes`, async ({ dsh }) => {
    test.setTimeout(600_000)
    const session = await dsh.newSession()
    const route = async (name, json) => {
      const reply = await pipelineRoute(dsh, name, json)
      expect(reply.error).toBeUndefined()
      return reply
    }
    // What DSH does with a tool's result is not ours to time.
    const tool = async (name, args) => {
      expect((await dsh.call('tools.call', { name, args, caller: session.id })).ok).toBe(true)
    }
    const nodes = (count) => Array.from({ length: count }, () => ({ config: { template: '{input.n}' } }))
    const [long, short] = [`long-${steps}`, `short-${steps}`]
    await route('import', { config: { pipelines: [{ id: short, nodes: nodes(1) }] } })
    for (let stored = 0; stored < runs; stored += 5_000) {
      const inputs = Array.from({ length: Math.min(runs, 5_000) }, (_, n) => ({ n }))
      await settled(dsh, (await dsh.call('run.start', { target: { reference: short }, inputs })).at(-1))
    }

    await time('Route import', (round) =>
      route('import', { config: { pipelines: [{ id: round ? `${long}-${round}` : long, nodes: nodes(steps) }] } }),
    )
    let run_id = ''
    await time('Route run, until it is done', async () => {
      run_id = (await route('run', { pipeline_id: long, inputs: { n: 1 } })).run_id
      await settled(dsh, { id: run_id })
    })
    await time('Route run-status', () => route('run-status', { run_id }))
    await time('Route dock-runs', () => route('dock-runs'))
    await time('Tool pipeline_list', () => tool('pipeline_list', {}))
    await time('Tool pipeline_get', () => tool('pipeline_get', { pipeline_id: long }))
    await time('Tool pipeline_run_status', () => tool('pipeline_run_status', { run_id }))
    await time('Tool pipeline_runs', () => tool('pipeline_runs', { pipeline_id: short }))
    await time('Page: the list of runs', () => dsh.call('run.list', {}))
    await time('Page: the library', () => dsh.call('library.list', {}))

    const { flow } = (await dsh.call('library.get', { id: long })).document
    await time("Page: saving a session's flow", () =>
      dsh.call('session.save', { session: session.id, source: { flow } }),
    )
    await time('Route flow-queue state', async () => {
      expect((await (await dsh.fetch(`/flow-queue/api/state?sessionId=${session.id}`)).json()).ok).toBe(true)
    })
    const loud = await startRun(dsh, { steps: { say: { kind: 'exec', command: `yes | head -c ${bytes}` } } })
    await settled(dsh, loud)
    const output = { id: loud.id, visit: 0, of: 'output' }
    await time("Page: a step's output, as shown", () => dsh.call('value.show', output))
    await time('Page: all of its stdout, to download', () => dsh.call('value.text', { ...output, field: 'stdout' }))
  })
}

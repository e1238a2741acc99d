// How long changes, rows, items, evals and triggers take on the page and through the tools, with a small and a large job.
import { expect, test } from '../support/index.ts'
import { addToLibrary, settled, startRun } from '../support/runs.ts'
import { button, openRun, stepRow } from '../support/views.ts'
import { time } from './report.ts'

const numbers = (count) => Array.from({ length: count }, (_, n) => n)

/** From the list of runs, until the step shows what `shown` finds. */
async function timeOpening(what, page, run, step, shown) {
  await time(what, async () => {
    const panel = await openRun(page, run)
    await stepRow(panel, step).first().click()
    await shown(panel).first().waitFor()
    await button(panel, 'All runs').click()
  })
}

// The other benchmarks must not find its flows in their library.
test.use({ privateDsh: {} })
test.beforeEach(() => test.setTimeout(600_000))

for (const files of [3, 3_000]) {
  test(`a step that changes ${files} files`, async ({ dsh, page }) => {
    const cwd = dsh.folder(Object.fromEntries(numbers(files).map((n) => [`${n % 40}/${n}.txt`, `${n}\n`.repeat(200)])))
    const command = 'for file in */*.txt; do echo more >> $file; done'
    const run = await startRun(dsh, { steps: { edit: { kind: 'exec', track: true, command } } }, { cwd })
    await settled(dsh, run)
    const { id } = run
    await time('The changed files', () => dsh.call('changes.files', { id }))
    await time("One file's diff", () => dsh.call('changes.patch', { id, path: '1/1.txt' }))
    await time('The whole diff', () => dsh.call('changes.patch', { id }))
    await time('What an undo would do', () => dsh.call('changes.undo', { id, preview: true }))
    await time('An undo or a redo', (round) => dsh.call('changes.undo', { id, redo: round % 2 === 1 }))
    await dsh.open(page)
    await timeOpening('Opening the run and its diff', page, run, 'edit', (panel) => panel.locator('ins'))
  })
}

for (const rows of [5, 50_000]) {
  test(`an each over ${rows} rows`, async ({ dsh, page }) => {
    const lines = numbers(rows).map((n) => `${n},Customer ${(n * 7919) % rows},Order ${n} came late`)
    const cwd = dsh.folder({ 'in.csv': ['id,name,note', ...lines].join('\n') })
    const steps = [
      { kind: 'read', path: 'in.csv' },
      { id: 'all', kind: 'each', items: 'last.rows', do: { kind: 'transform', expr: '{"size": item.note | length}' } },
    ]
    const run = await startRun(dsh, { steps }, { cwd })
    await settled(dsh, run)
    const { id } = run
    const sorted = { value: { id, visit: 1, of: 'output' }, field: 'rows', sort: { column: 'name', descending: true } }
    await time('The last items', () => dsh.call('visit.lanes', { id, visit: 1, offset: rows - 5, limit: 50 }))
    await time('A page of sorted rows', (round) => dsh.call('rows.page', { rows: sorted, offset: round, limit: 50 }))
    await time('All rows as xlsx', () => dsh.call('rows.export', { rows: sorted, format: 'xlsx' }))
    const caller = (await dsh.newSession()).id
    await time('Tool pipeline_run_status', async () => {
      const status = await dsh.call('tools.call', { name: 'pipeline_run_status', args: { run_id: id }, caller })
      expect(status.ok).toBe(true)
    })
    await dsh.open(page)
    await timeOpening('Opening the run and its rows', page, run, 'all', (panel) => panel.locator('tbody tr'))
  })
}

for (const cases of [5, 5_000]) {
  test(`an eval of ${cases} cases and two variants`, async ({ dsh }) => {
    const steps = [{ kind: 'transform', expr: 'input.n % input.by' }]
    const runs = await dsh.call('eval.start', {
      target: { source: { flow: { inputs: { n: { type: 'integer' }, by: { type: 'integer' } }, steps } } },
      cases: numbers(cases).map((n) => ({ row: n + 2, inputs: { n } })),
      table: 'cases.csv',
      grading: { expect: 'output == 0' },
      vary: [{ key: 'by', values: ['2', '3'] }],
      origin: 'page',
      cwd: dsh.folder(),
    })
    await settled(dsh, runs.at(-1))
    const [{ id }] = await dsh.call('eval.list', {})
    await time('Its report', () => dsh.call('eval.get', { id }))
    await time('A page of its cases', () => dsh.call('eval.cases', { id, only: 'differing', offset: 0, limit: 50 }))
  })
}

for (const flows of [3, 1_000]) {
  test(`${flows} flows with schedules`, async ({ dsh }) => {
    const cwd = dsh.folder()
    const ids = []
    for (const n of numbers(flows)) {
      const flow = { on: { schedule: `${n % 60} 3 29 2 *` }, steps: [{ kind: 'exec', command: `echo ${n}` }] }
      ids.push(await addToLibrary(dsh, flow))
      await dsh.call('trigger.enable', { id: ids.at(-1), cwd })
    }
    await time('The library', () => dsh.call('library.list', {}))
    await time('The triggers', () => dsh.call('trigger.list', {}))
    await time('Enabling one', () => dsh.call('trigger.enable', { id: ids[0], cwd }))
  })
}

// Commands on a real worker, through a real Temporal server, in flows that DSH runs.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { test as base, expect, setting } from './support/index.ts'
import { outputOf, settled, startRun } from './support/runs.ts'
import { shell } from './support/untidy.ts'
import { button, openRun, stepRow } from './support/views.ts'

const test = base.extend<{ startWorker: () => void }>({
  // DSH starts here, since it must be told where the server is.
  startWorker: async ({ dsh }, use) => {
    const env = { TURNWISE_TEMPORAL: await dsh.startTemporal(), TURNWISE_FILES: pathToFileURL(dsh.folder()).href }
    await dsh.start({ env: { ...env, TURNWISE_WORKER: setting('TESTKIT_WORKER') } })
    const args = ['--queue', 'gpu', '--name', 'big-box', '--folder', dsh.folder()]
    let worker: ChildProcess | undefined
    await use(() => {
      worker = spawn(setting('TESTKIT_WORKER'), args, { env: { ...process.env, ...env }, stdio: 'ignore' })
    })
    if (worker?.kill('SIGKILL')) await once(worker, 'exit')
  },
})
test.use({ privateDsh: { start: false } })

async function startAllowed(dsh, flow, cwd) {
  const [{ key, named }] = await dsh.call('queues.list', { target: { source: { flow } } })
  await dsh.call('queues.allow', { key, queues: named })
  return startRun(dsh, flow, { cwd })
}

test('the page shows where a job is, and a resume finds it after DSH was killed', async ({
  dsh,
  page,
  startWorker,
}) => {
  const outside = dsh.folder()
  const command = `echo >> ${outside}/starts; echo $((6 * 7)) frames; until test -e ${outside}/go; do sleep 0.1; done; echo made > film`
  const cwd = dsh.folder()
  const run = await startAllowed(dsh, { steps: { render: { kind: 'exec', runs_on: 'gpu', command } } }, cwd)
  await dsh.open(page)
  const panel = await openRun(page, run)
  await expect(stepRow(panel, 'render')).toContainText('No worker is listening on gpu')
  startWorker()
  await expect(stepRow(panel, 'render')).toContainText('On worker big-box')
  await stepRow(panel, 'render').click()
  await expect(panel).toContainText('42 frames')

  await page.goto('about:blank')
  await dsh.kill()
  await dsh.start()
  await dsh.open(page)
  await expect(await openRun(page, run)).toContainText('Jobs that may still be at work on workers: 1')
  writeFileSync(join(outside, 'go'), '')
  await button(panel, 'Resume').click()
  await expect(stepRow(panel, 'render')).toContainText('42 frames')
  await settled(dsh, run)
  expect([join(outside, 'starts'), join(cwd, 'film')].map((file) => readFileSync(file, 'utf8'))).toEqual([
    '\n',
    'made\n',
  ])
})

test('a worker tests what an untidy agent wrote in each copy', async ({ dsh, model, startWorker }) => {
  const names = ['one', 'two']
  const jobs = names.map((name) => ({
    asked: `Write ${name}`,
    work: shell(`echo ${name} > ${name}.txt`),
    answer: { text: 'Written' },
  }))
  await model.untidy({ seed: 1, only: ['subagent', 'slow-command', 'preamble'], jobs })
  startWorker()
  const steps = [
    {
      id: 'all',
      kind: 'each',
      items: names,
      isolate: true,
      do: [
        { kind: 'agent', text: 'Write {item}' },
        { kind: 'exec', runs_on: 'gpu', command: 'cat *.txt > {item}.seen' },
      ],
    },
    { id: 'merge', kind: 'apply', changes: 'up.all.results' },
  ]
  const cwd = dsh.folder()
  const run = await startAllowed(dsh, { steps }, cwd)
  await settled(dsh, run)
  expect(await outputOf(dsh, run, 'merge')).toMatchObject({ files: ['one.seen', 'one.txt', 'two.seen', 'two.txt'] })
  for (const name of names) expect(readFileSync(join(cwd, `${name}.seen`), 'utf8')).toBe(`${name}\n`)
})

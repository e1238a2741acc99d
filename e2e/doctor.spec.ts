import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { finish } from './support/process.ts'

test.use({ privateDsh: { start: false } })

const doctor = async (dsh, variables = {}) => finish(await dsh.turnwise(['doctor'], dsh.folder(), variables))

test('the doctor passes a sound installation, and finds a plugin of another version', async ({ dsh }) => {
  const sound = await doctor(dsh)
  expect(sound.code, sound.stdout + sound.stderr).toBe(0)
  for (const subject of ['Store', 'DSH', 'Plugin', 'Sandbox']) expect(sound.stdout).toContain(`✓ ${subject}: `)
  expect(sound.stdout).toContain(join(dsh.home, 'turnwise/turnwise.log'))

  const manifest = join(dsh.home, 'profiles/web/node_modules/dsh-turnwise/package.json')
  const older = { ...JSON.parse(readFileSync(manifest, 'utf8')), version: '0.0.9' }
  // pnpm may share the file with other homes.
  rmSync(manifest)
  writeFileSync(manifest, JSON.stringify(older))
  const mixed = await doctor(dsh)
  expect(mixed.code).toBe(1)
  expect(mixed.stdout).toContain('✗ Plugin: the profile web has 0.0.9')
  expect(mixed.stdout).toContain('dsh plugin --profile web add')
})

test('the doctor finds a sandbox that is installed but cannot run a command', async ({ dsh }) => {
  test.skip(process.platform !== 'linux')
  // It passes a test with `true`, as DSH makes one, and fails at real work.
  const folder = dsh.folder()
  const script = '#!/bin/sh\ncase "$*" in *written*) echo "bwrap: no permission" >&2; exit 1;; esac'
  writeFileSync(join(folder, 'bwrap'), script, { mode: 0o755 })
  const broken = await doctor(dsh, { PATH: `${folder}:${process.env.PATH}` })
  expect(broken.code).toBe(1)
  expect(broken.stdout).toMatch(/✗ Sandbox: a command cannot run in it.*bwrap: no permission.*Install bubblewrap/s)
})

test("the host half's warnings reach the log, even of an engine that has gone", async ({ dsh }) => {
  await dsh.start()
  await dsh.call('run.list')
  await dsh.killEngine()
  const log = join(dsh.home, 'turnwise/turnwise.log')
  await expect.poll(() => existsSync(log) && readFileSync(log, 'utf8')).toContain('engine stopped (SIGKILL)')
  expect(readFileSync(log, 'utf8')).toContain('serves the profile web')
})

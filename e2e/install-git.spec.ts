// The ways to install from a git URL that docs/install.md gives.
// A release build takes minutes, and the development engine is too large to copy about quickly. So a script that starts
// it travels in its place, unless `BUILD` is set.
import { spawn } from 'node:child_process'
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import type { Dsh } from './support/dsh.ts'
import { expect, setting, test } from './support/index.ts'
import { printed } from './support/process.ts'
import { outputOf, settled, startRun } from './support/runs.ts'

const BUILDS = Boolean(process.env.BUILD)
const CHECKOUT = fileURLToPath(new URL('..', import.meta.url))
const VERSION: string = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8')).version
const FLOW = { steps: { greet: { kind: 'exec', command: 'echo hello' } } }
const PUBLISHED_AT = 'https://example.invalid/turnwise'
const GIT_SETTINGS = '[user]\nname = Test\nemail = test@example.invalid\n[core]\ncompression = 0\n'

const ENGINE_SCRIPT = `#!/bin/sh\nexec ${JSON.stringify(setting('TESTKIT_ENGINE'))} "$@"\n`

/** Runs the real xtask in the folder where it is called, and "builds" the engine that lies beside it. */
const CARGO_WITHOUT_COMPILER = `#!/bin/sh
set -e
if [ "$1" = xtask ]; then
  shift
  CARGO_MANIFEST_DIR="$PWD/xtask" exec "$TESTKIT_XTASK" "$@"
fi
test "$1" = build
mkdir -p target/release
cp "$(dirname "$0")/engine" target/release/turnwise
`

type Variables = Record<string, string | undefined>

const run = (cwd: string, variables: Variables, program: string, ...args: string[]): Promise<string> =>
  printed(spawn(program, args, { cwd, env: { ...process.env, ...variables } }))

const plugin = async (dsh: Dsh, ...args: string[]): Promise<string> =>
  printed(await dsh.spawn(['plugin', '--profile', 'web', ...args]))

/** The variable that gives Git the settings above in place of the developer's. */
const ownGitSettings = (dsh: Dsh): Variables => ({
  GIT_CONFIG_GLOBAL: join(dsh.folder({ config: GIT_SETTINGS }), 'config'),
})

/** Makes the branch `prebuilt` as a release does, from the tarball under test, and gives its repository. */
async function prebuilt(dsh: Dsh): Promise<string> {
  const root = dsh.folder({ 'dist/.keep': '' })
  await run(join(root, 'dist'), {}, 'tar', '-xzf', setting('TESTKIT_TARBALL'))
  const tree = join(root, 'dist', 'package')
  // The file keeps the mode that it was packed with.
  if (!BUILDS) writeFileSync(join(tree, 'bin', `${process.platform}-${process.arch}`, 'turnwise'), ENGINE_SCRIPT)
  const variables = { ...ownGitSettings(dsh), CARGO_MANIFEST_DIR: join(root, 'xtask') }
  await run(root, variables, setting('TESTKIT_XTASK'), 'prebuilt', PUBLISHED_AT)
  return tree
}

/** The URL of a repository that has this checkout's files as they are now, without those that Git ignores. */
async function source(dsh: Dsh): Promise<string> {
  const repository = dsh.folder()
  const variables = { ...ownGitSettings(dsh), GIT_DIR: join(repository, '.git'), GIT_WORK_TREE: CHECKOUT }
  await run(repository, {}, 'git', 'init', '--quiet')
  await run(CHECKOUT, variables, 'git', 'add', '--all')
  await run(CHECKOUT, variables, 'git', 'commit', '--quiet', '--message', 'The source')
  return pathToFileURL(repository).href
}

/** Does in `folder` what `npm pack` does with a git URL, but downloads no packages and compiles no Rust. */
async function packQuickly(dsh: Dsh, url: string, folder: string): Promise<void> {
  const tools = dsh.folder()
  writeFileSync(join(tools, 'cargo'), CARGO_WITHOUT_COMPILER, { mode: 0o755 })
  writeFileSync(join(tools, 'engine'), ENGINE_SCRIPT, { mode: 0o755 })
  await run(folder, {}, 'git', 'clone', '--quiet', url, '.')
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'))
  await run(folder, { PATH: tools + delimiter + process.env.PATH, CARGO_TARGET_DIR: undefined }, 'npm', 'pack')
}

async function expectFlowToRun(dsh: Dsh): Promise<void> {
  await dsh.start()
  const started = await startRun(dsh, FLOW)
  await settled(dsh, started)
  expect(await outputOf(dsh, started, 'greet')).toMatchObject({ output: 'hello' })
}

test.use({ privateDsh: { start: false } })
test.beforeEach(({ dsh }) => plugin(dsh, 'remove', 'dsh-turnwise'))
if (BUILDS) test.setTimeout(60 * 60_000)

test('the prebuilt branch installs from a git URL', async ({ dsh }) => {
  await plugin(dsh, 'add', `git+${pathToFileURL(await prebuilt(dsh))}#prebuilt`)
  await expectFlowToRun(dsh)
})

// The DSH that these tests run lacks the part of Discover that reads an index, so the index is read here.
test("a version's tag installs, and the market index names its commit", async ({ dsh }) => {
  const repository = await prebuilt(dsh)
  const commit = (await run(repository, {}, 'git', 'rev-parse', `prebuilt-v${VERSION}`)).trim()
  const versions = [{ version: VERSION, source: { type: 'git', url: PUBLISHED_AT, commit } }]
  const index = JSON.parse(await run(repository, {}, 'git', 'show', 'prebuilt:market.json'))
  expect(index).toMatchObject({ plugins: [{ name: 'dsh-turnwise', versions }] })

  await plugin(dsh, 'add', `git+${pathToFileURL(repository)}#prebuilt-v${VERSION}`)
  await expectFlowToRun(dsh)
})

test('npm packs the source from a git URL, and its tarball installs', async ({ dsh }) => {
  const [url, folder] = [await source(dsh), dsh.folder()]
  if (BUILDS) await run(folder, {}, 'npm', 'pack', `git+${url}`)
  else await packQuickly(dsh, url, folder)
  await plugin(dsh, 'add', join(folder, `dsh-turnwise-${VERSION}.tgz`))
  await expectFlowToRun(dsh)
})

if (BUILDS) {
  test('cargo installs the command line from a git URL', async ({ dsh }) => {
    const root = dsh.folder({ 'greet.json': JSON.stringify(FLOW) })
    await run(root, {}, 'cargo', 'install', '--locked', '--root', root, '--git', await source(dsh), 'turnwise')
    const program = join(root, 'bin', 'turnwise')
    expect(await run(root, { TURNWISE_HOME: join(root, 'store') }, program, 'run', 'greet.json')).toBe('hello\n')
  })
}

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setting, Testkit } from './testkit.ts'

/** Installs the tarball once, into a home that each DSH of the run starts from a copy of. */
export default async function installTemplate(): Promise<() => void> {
  const folder = mkdtempSync(join(tmpdir(), 'turnwise-template-'))
  if (!process.env.TESTKIT_TEMPLATE) {
    // Keeps test builds out of the developer's own pnpm store.
    process.env.npm_config_store_dir = join(folder, 'pnpm-store')
    process.env.TESTKIT_TEMPLATE = join(folder, 'home')
    const testkit = await Testkit.start(process.env.TESTKIT_TEMPLATE)
    await testkit
      .order('install', { profile: 'web', tarball: setting('TESTKIT_TARBALL') })
      .finally(() => testkit.close())
  }
  return () => rmSync(folder, { recursive: true, force: true })
}

import type { Settings } from '../../plugin/protocol.generated.ts'
import type { Dsh } from './dsh.ts'

export async function savedSettings(dsh: Dsh): Promise<Settings | undefined> {
  const { namespaces } = await dsh.rpc<{ namespaces: { ns: string; value: Settings }[] }>('settings/describe')
  return namespaces.find(({ ns }) => ns === 'turnwise')?.value
}

/** Runs `body` under these settings, and then puts the shared DSH back on the defaults. */
export async function withSettings(dsh: Dsh, settings: Partial<Settings>, body: () => Promise<void>): Promise<void> {
  const mutate = (ops: object[]) => dsh.rpc('settings/mutate', { ns: 'turnwise', ops })
  await mutate(Object.entries(settings).map(([name, value]) => ({ op: 'set', path: [name], value })))
  try {
    await body()
  } finally {
    await mutate(Object.keys(settings).map((name) => ({ op: 'unset', path: [name] })))
  }
}

import { realpath } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Confine, Policy } from '../../protocol.generated.ts'
import { CodedError, wordsOf } from '../fault.ts'
import { type Context, need } from './context.ts'
import type { Facts } from './facts.ts'

const basePolicy = (ctx: Context): Policy =>
  ctx.get('sandboxPolicy')?.resolve() ?? { mode: 'read-only', workspaceRoot: process.cwd() }

/** What a new session in that folder would get. */
export function defaultPolicy(ctx: Context, cwd?: string): Policy {
  const { mode, workspaceRoot } = basePolicy(ctx)
  const presets = ctx.get('permissionPresets')
  return { mode: presets?.resolve(presets.defaultPreset).sandbox ?? mode, workspaceRoot: cwd ?? workspaceRoot }
}

export function policyOf(ctx: Context, { mode, header }: Facts): Policy {
  const base = basePolicy(ctx)
  return { mode: mode ?? base.mode, workspaceRoot: header.cwd ?? base.workspaceRoot }
}

/** DSH's policy has one writable folder, so a second one is added in the terms of the runner that DSH picked. */
function alsoWritable(runner: string[], folder: string): string[] {
  if (runner.includes('--ro-bind')) return [...runner, '--bind', folder, folder] // bubblewrap
  if (runner.includes('--rw')) return [...runner, '--rw', folder] // Landlock
  if (runner.at(-2) !== '-p') return runner
  return runner.with(-1, `${runner.at(-1)} (allow file-write* (subpath ${JSON.stringify(folder)}))`) // Seatbelt
}

/** Its last part is not followed: under Seatbelt, a command could put a link in the folder's place. */
const realFolder = async (folder: string): Promise<string> => join(await realpath(dirname(folder)), basename(folder))

/** `wrapped` is `argv` behind DSH's sandbox runner. Gives it with the right to write `folder` too. */
export async function withWritable(wrapped: string[], argv: string[], folder: string): Promise<string[]> {
  const separator = wrapped.length - argv.length - 1
  return [...alsoWritable(wrapped.slice(0, separator), await realFolder(folder)), ...wrapped.slice(separator)]
}

export async function confine(ctx: Context, { argv, policy, scratch }: Confine): Promise<string[]> {
  try {
    // The Windows runner takes no second folder, but under read-only its one folder is free.
    const spare = process.platform === 'win32' && policy.mode === 'read-only'
    const granted: Policy = spare ? { mode: 'workspace-write', workspaceRoot: await realFolder(scratch) } : policy
    return await withWritable((await need(ctx, 'sandbox').confine(argv, granted)).argv, argv, scratch)
  } catch (error) {
    throw new CodedError('sandbox-unavailable', wordsOf(error))
  }
}

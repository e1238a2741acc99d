// The folder that a step's agent works in. Its sandbox stays rooted where its session was made.

import { realpath, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import * as words from '../../words.generated.ts'
import type { Logs } from '../dsh/logs.ts'
import type { Agent } from '../dsh/types.ts'
import { CodedError } from '../fault.ts'

/** The full path of a step's own folder, if it names one. */
export async function ownFolder({ cwd, folder }: { cwd: string; folder?: string }): Promise<string | undefined> {
  if (folder === undefined) return undefined
  const path = resolve(cwd, folder)
  const found = await stat(path).catch(() => undefined)
  if (!found?.isDirectory()) throw new CodedError('no-folder', words.noFolder({ path }))
  return realpath(path)
}

/** DSH's own way to do this leaves a notice in the inbox. The model is told its folder with each request anyway. */
export function moveTo(logs: Logs, { session }: Agent, cwd: string | undefined): void {
  if (cwd && cwd !== logs.factsOf(session).cwd) session.append('working-directory/change', { cwd })
}

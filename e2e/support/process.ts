import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { expect } from '@playwright/test'

/** Waits for the process to end. */
export async function finish(
  child: ChildProcessWithoutNullStreams,
): Promise<{ code: number; stdout: string; stderr: string }> {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, stdout, stderr }
}

/** The standard output of a process that must succeed. */
export async function printed(child: ChildProcessWithoutNullStreams): Promise<string> {
  const { code, stdout, stderr } = await finish(child)
  expect(code, stderr + stdout).toBe(0)
  return stdout
}

// `read`, `write` and other interpreters under a session's sandbox policy.

import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { chain, outputOf, settled, startInSession, visitsOf } from './support/runs.ts'

test("a flow reads and writes with its session's rights and no others", async ({ dsh }) => {
  const [session, other] = [await dsh.newSession({ files: { 'in.csv': 'n\n1\n' } }), await dsh.newSession()]
  symlinkSync(other.cwd, join(session.cwd, 'link'))
  const write = (path: string) => ({ kind: 'write', path, rows: 'up.table.rows', on_error: 'continue' }) as const
  const steps = chain({
    table: { kind: 'read', path: 'in.csv' },
    scratch: write('{run.dir}/a.csv'),
    script: { kind: 'exec', command: '#!/usr/bin/env -S awk -f\nBEGIN { print 6 * 7 }', schema: { type: 'integer' } },
    workspace: write('out.csv'),
    outside: write(join(other.cwd, 'out.csv')),
    linked: write('link/out.csv'),
  })
  const failuresUnder = async (mode: string): Promise<string[]> => {
    await dsh.rpc('commands/execute', { agentId: session.id, line: `/permission ${mode}`, submittedAttachments: [] })
    const run = await startInSession(dsh, session, steps)
    await settled(dsh, run)
    expect((await outputOf(dsh, run, 'script')).data).toBe(42)
    return (await visitsOf(dsh, run)).filter(({ error }) => error?.code === 'save-failed').map(({ step }) => step)
  }
  expect(await failuresUnder('read-only')).toEqual(['workspace', 'outside', 'linked'])
  expect(readdirSync(session.cwd)).not.toContain('out.csv')
  expect(await failuresUnder('workspace-write')).toEqual(['outside', 'linked'])
  expect(readFileSync(join(session.cwd, 'out.csv'), 'utf8')).toBe('n\n1\n')
  expect(readdirSync(other.cwd)).not.toContain('out.csv')
})

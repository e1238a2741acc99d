import { existsSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import type { Outcome } from '../../protocol.generated.ts'
import { isSubagent } from '../dsh/logs.ts'
import type { Header, SessionEvent } from '../dsh/types.ts'
import type { Host } from '../host.ts'

const FILE_TOOLS = ['write', 'edit', 'str_replace_editor']
const RUNS_CODE = /^(bash|pwsh|run_code|terminal)/

interface Change {
  path: string
  time: number
}

const inRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (dirname(folder) !== folder && inRepository(dirname(folder)))

function writtenPath(json: string): string | undefined {
  const { file_path, path, command } = JSON.parse(json)
  return command === 'view' ? undefined : (file_path ?? path)
}

/** DSH sees a command's writes by comparing Git snapshots around a main session's turn, and forgets them on unload. */
function changesOf(
  { ctx, runSessions }: Host,
  header: Header,
  events: readonly SessionEvent[],
  since: number,
): { changes: Change[]; shellSeen: boolean } {
  const cwd = header.cwd ?? ''
  const recorder = isSubagent(header) ? undefined : ctx.get('workspaceChanges')
  const calls = new Map<string, string>()
  const changes: Change[] = []
  /** Where the file tools work, which the model can change. */
  let folder = cwd
  let ranCode = false
  let recorded = !!recorder && inRepository(cwd)
  for (const { type, data, seq, time } of events) {
    if (type === 'working-directory/change') folder = data.cwd
    else if (time < since) continue
    else if (type === 'tool/call') {
      ranCode ||= RUNS_CODE.test(data.name)
      // The snapshots are of the session's first folder.
      if (RUNS_CODE.test(data.name) && relative(cwd, folder).startsWith('..')) recorded = false
      if (FILE_TOOLS.includes(data.name)) calls.set(data.callId, data.arguments)
    } else if (type === 'tool/result' && !data.message.isError) {
      const call = calls.get(data.message.toolCallId)
      const path = call && writtenPath(call)
      if (path) changes.push({ path: resolve(folder, path), time })
    } else if (type === 'workspace/changes') {
      const summary = recorder && runSessions.changeSummary(header.id, seq)
      recorded &&= !!summary?.snapshot && summary.total === summary.files.length
      for (const { path } of summary?.files ?? []) changes.push({ path: resolve(cwd, path), time })
    }
  }
  return { changes, shellSeen: !ranCode || recorded }
}

export async function changes(host: Host, sessions: string[], since: number): Promise<Outcome> {
  const { ctx, logs } = host
  const below = await Promise.all(sessions.map((id) => ctx.get('subagents')?.listDescendants(id) ?? []))
  const ids = new Set([...sessions, ...below.flat().map(({ id }) => id)])
  const found = (await Promise.all([...ids].map((id) => logs.read(id))))
    .filter((log) => log !== undefined)
    .map(({ header, events }) => changesOf(host, header, events, since))
  const oldestFirst = found.flatMap(({ changes }) => changes).sort((one, other) => one.time - other.time)
  return {
    type: 'changes',
    files: [...new Set(oldestFirst.map(({ path }) => path))],
    shellSeen: found.every(({ shellSeen }) => shellSeen),
  }
}

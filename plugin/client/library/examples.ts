import type { Entry, Example } from '../../protocol.generated.ts'
import { call, EngineError } from '../shared/index.ts'

export const idOf = ({ file }: Example): string => file.replace(/\.yaml$/, '')

export const notIn = (entries: Entry[], examples: Example[]): Example[] =>
  examples.filter((example) => !entries.some((entry) => entry.id === idOf(example)))

/** Puts the examples with these file names into the library, never over a flow that is there. */
export async function importExamples(names: string[]): Promise<void> {
  const [entries, examples] = await Promise.all([call('library.list', {}), call('library.examples', {})])
  const wanted = notIn(entries, examples).filter(({ file }) => names.includes(file))
  const reports = await call('import.files', { files: wanted.map(({ file, text }) => ({ name: file, text })) })
  const refusal = reports.find((report) => report.refused)?.refused
  if (refusal) throw new EngineError(refusal)
}

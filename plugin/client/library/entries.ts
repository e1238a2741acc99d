import type { Entry, EntryView } from '../../protocol.generated.ts'
import { wordsOf } from './shipped.ts'

/** The flows that have every word of the search. The user's own come first, the newest change on top. */
export function find(entries: Entry[], search: string): Entry[] {
  const words = search.toLowerCase().split(/\s+/)
  const textOf = (entry: Entry): string =>
    [entry.name, entry.id, entry.description, ...Object.values(wordsOf(entry)), ...entry.tags].join(' ').toLowerCase()
  return entries
    .filter((entry) => words.every((word) => textOf(entry).includes(word)))
    .sort((a, b) => Number(a.builtin) - Number(b.builtin) || b.updatedAt - a.updatedAt)
}

export const hasDraft = (entry: Entry): boolean => !entry.file && entry.latest !== entry.published

/** Names exactly the version in view. A file has no versions. */
export const referenceTo = ({ entry, version }: EntryView): string => (entry.file ? entry.id : `${entry.id}@${version}`)

import type { Entry, EntryView } from '../../protocol.generated.ts'

export const matches = (entry: Entry, search: string): boolean => {
  const text = [entry.name, entry.id, entry.description, ...entry.tags].join(' ').toLowerCase()
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}

export const hasDraft = (entry: Entry): boolean => !entry.file && entry.latest !== entry.published

/** Names exactly the version in view. A file has no versions. */
export const referenceTo = ({ entry, version }: EntryView): string => (entry.file ? entry.id : `${entry.id}@${version}`)

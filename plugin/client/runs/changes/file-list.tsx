import { FileMinus, FilePen, FilePlus } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import type { FileChange } from '../../../protocol.generated.ts'
import { formatCount, Input } from '../../shared/index.ts'
import { RowList } from '../row-list.tsx'
import { FilePatch, Remark } from './patch.tsx'
import type { Subject } from './subject.ts'
import { t } from './words.ts'

/** A longer list gets a search field. */
const FEW_FILES = 8
const LOOKS = { added: [FilePlus, 'ok'], modified: [FilePen, 'warn'], deleted: [FileMinus, 'bad'] } as const

export function LineCounts({ files }: { files: FileChange[] }): ReactNode {
  if (files.length > 0 && files.every((file) => file.binary))
    return <span className="tw-small tw-faint">{t('binary')}</span>
  const sum = (key: 'added' | 'removed'): string => formatCount(files.reduce((all, file) => all + file[key], 0))
  return (
    <span className="tw-changes-counts tw-mono">
      <span data-tw-tone="ok">+{sum('added')}</span>
      <span data-tw-tone="bad">−{sum('removed')}</span>
    </span>
  )
}

export const Totals = ({ files }: { files: FileChange[] }): ReactNode => (
  <>
    <span className="tw-small tw-soft tw-changes-total">{t('fileCount', { count: files.length })}</span>
    {files.length > 0 && <LineCounts files={files} />}
  </>
)

/** A long path loses its folders first. */
export function FileName({ path }: { path: string }): ReactNode {
  const start = path.lastIndexOf('/') + 1
  return (
    <span className="tw-grow tw-changes-name" title={path}>
      <span className="tw-clip tw-faint">{path.slice(0, start)}</span>
      <span className="tw-clip">{path.slice(start)}</span>
    </span>
  )
}

export function FileRow({ file }: { file: FileChange }): ReactNode {
  const [Icon, tone] = LOOKS[file.kind]
  return (
    <>
      <span className="tw-runs-icon" data-tw-tone={tone} role="img" aria-label={t(file.kind)}>
        <Icon size={14} />
      </span>
      <FileName path={file.path} />
      <LineCounts files={[file]} />
    </>
  )
}

/** A list of files of which one is chosen, the first to begin with. */
export function useFileList<File extends { path: string }>(files: File[], row: (file: File) => ReactNode) {
  const [search, setSearch] = useState('')
  const [path, choose] = useState<string>()
  const shown = useMemo(() => {
    const wanted = search.trim().toLowerCase()
    return wanted ? files.filter((file) => file.path.toLowerCase().includes(wanted)) : files
  }, [files, search])
  const selected = Math.max(
    0,
    shown.findIndex((file) => file.path === path),
  )
  const view: ReactNode = (
    <div className="tw-changes-list">
      {files.length > FEW_FILES && (
        <Input
          type="search"
          aria-label={t('findFile')}
          placeholder={t('findFile')}
          value={search}
          onChange={setSearch}
          // In a dialog, Enter would confirm it.
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      {shown.length > 0 ? (
        <RowList
          label={t('changedFiles')}
          count={shown.length}
          selected={selected}
          onSelect={(index) => choose(shown[index]?.path)}
          row={(index) => shown[index] && row(shown[index])}
        />
      ) : (
        <Remark>{t(files.length ? 'noMatch' : 'none')}</Remark>
      )}
    </div>
  )
  return { view, chosen: shown[selected] }
}

interface Props {
  subject: Subject
  files: FileChange[]
  backwards?: boolean
}

/** The files, and the diff of the chosen one: beside them where there is room, and otherwise below. */
export function FilesAndDiff({ subject, files, backwards }: Props): ReactNode {
  const { view, chosen } = useFileList(files, (file) => <FileRow file={file} />)
  return (
    <div className="tw-changes">
      <div>
        {view}
        {chosen && <FilePatch subject={subject} file={chosen} backwards={backwards} />}
      </div>
    </div>
  )
}

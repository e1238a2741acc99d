// The files that a run wrote. Their content is shown as plain text or as a picture, never as markup.
import { Download, FileText } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import type { FilePart, ListFiles, RunFile } from '../../protocol.generated.ts'
import {
  Button,
  call,
  common,
  Dialog,
  download,
  FaultNotice,
  formatBytes,
  IconButton,
  QueryFault,
  Spinner,
  useSnapshot,
} from '../shared/index.ts'
import { Section } from './bits.tsx'
import { fromBase64 } from './bytes.ts'
import { t } from './words.ts'

/** A browser needs seconds to lay out megabytes of text. */
const SHOWN_BYTES = 100_000
const PICTURE = /\.(png|jpe?g|gif|webp)$/i

async function save({ source, name }: RunFile): Promise<void> {
  const parts: Blob[] = []
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const { data, next }: FilePart = await call('file.read', { source, offset })
    parts.push(new Blob([fromBase64(data)]))
    offset = next
  }
  download(name.split(/[/\\]/).at(-1) ?? name, ...parts)
}

/** Undefined unless the bytes are UTF-8 text. They may end in the middle of a character. */
function asText(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: true })
  } catch {
    return undefined
  }
}

function Content({ name, part: { data, next } }: { name: string; part: FilePart }): ReactNode {
  const bytes = useMemo(() => fromBase64(data), [data])
  const picture = next === undefined && PICTURE.exec(name)?.[1]
  if (picture) return <img className="tw-runs-picture" alt={name} src={`data:image/${picture};base64,${data}`} />
  const text = asText(bytes.subarray(0, SHOWN_BYTES))
  if (text === undefined) return <p className="tw-soft">{t('notShown')}</p>
  return (
    <>
      <div className="tw-value tw-runs-text">
        <pre className="tw-mono">{text}</pre>
      </div>
      {bytes.length > SHOWN_BYTES && <p className="tw-small tw-faint">{t('onlyBeginning')}</p>}
    </>
  )
}

function FileDialog({ file, onClose }: { file: RunFile; onClose(): void }): ReactNode {
  const { value: part, error } = useSnapshot('file.read', { source: file.source, offset: 0 })
  const footer = (
    <Button icon={Download} onClick={() => save(file)}>
      {common('download')}
    </Button>
  )
  return (
    <Dialog wide title={file.name} footer={footer} onClose={onClose}>
      <p className="tw-small tw-faint">{t('asItIsNow', { path: file.path })}</p>
      {error && <FaultNotice fault={error} />}
      {part ? <Content name={file.name} part={part} /> : !error && <Spinner />}
    </Dialog>
  )
}

/** Nothing, if the run or the visit has no file. `stamp` changes when it may have new ones. */
export function Files({ stamp, ...wanted }: ListFiles & { stamp: string }): ReactNode {
  const { value, error } = useSnapshot('file.list', wanted, stamp)
  const [opened, open] = useState<RunFile>()
  if (!value?.files.length) return <QueryFault error={error} />
  return (
    <Section title={t('files')}>
      <ul className="tw-runs-files">
        {value.files.map((file) => (
          <li key={file.path} className="tw-row">
            <FileText size={14} className="tw-faint" />
            <button
              type="button"
              className="tw-link tw-clip"
              title={file.path}
              disabled={file.bytes === undefined}
              onClick={() => open(file)}
            >
              {file.name}
            </button>
            <span className="tw-small tw-faint">{file.bytes === undefined ? t('gone') : formatBytes(file.bytes)}</span>
            {file.bytes !== undefined && (
              <IconButton icon={Download} label={t('downloadFile', { name: file.name })} onClick={() => save(file)} />
            )}
          </li>
        ))}
      </ul>
      {value.more && <p className="tw-small tw-faint">{t('moreFiles')}</p>}
      {opened && <FileDialog file={opened} onClose={() => open(undefined)} />}
    </Section>
  )
}

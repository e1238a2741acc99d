import { ChevronUp, File, RotateCw, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { CardFile, TrayView } from '../../host/attachments/wire.ts'
import { Button, formatBytes, IconButton, useStore } from '../shared/index.ts'
import { remove, start, type Upload, uploads } from './uploads.ts'
import { t } from './words.ts'

const UNFOLDED = 3

export type Item = CardFile & { upload?: Upload }

/** What the host half holds or expects, and this page's uploads that it does not: the newest and the failed. */
export function useItems(tray: TrayView): Item[] {
  const own = useStore(uploads).filter((upload) => upload.tray === tray.id)
  const known = tray.files.map((file) => ({ ...file, upload: own.find(({ id }) => id === file.id) }))
  const others = own.filter(({ id }) => !tray.files.some((file) => file.id === id))
  return [...known, ...others.map((upload) => ({ ...upload, staged: false, upload }))]
}

function detailOf({ name, size, demotion, upload }: Item): string {
  if (upload?.error) return t('failed')
  if (demotion) return t('asFile')
  return `${/\.(\w{1,5})$/.exec(name)?.[1]?.toUpperCase() ?? t('file')} · ${formatBytes(size)}`
}

function Chip({ tray, item }: { tray: string; item: Item }): ReactNode {
  const { id, name, size, staged, upload } = item
  const thumbnail = item.thumbnail ?? upload?.thumbnail
  return (
    <li className="tw-attach-chip" data-failed={upload?.error ? '' : undefined} title={name}>
      <span className="tw-attach-thumb">{thumbnail ? <img src={thumbnail} alt="" /> : <File size={16} />}</span>
      <span className="tw-grow">
        <div className="tw-clip">{name}</div>
        {staged || upload?.error ? (
          <div className="tw-clip tw-attach-detail">{detailOf(item)}</div>
        ) : (
          <progress aria-label={t('uploading', { name })} max={size} value={upload?.loaded ?? 0} />
        )}
      </span>
      {upload?.error && <IconButton icon={RotateCw} label={t('retry', { name })} onClick={() => void start(upload)} />}
      <IconButton icon={X} label={t('remove', { name })} onClick={() => remove(tray, id)} />
    </li>
  )
}

/** The newest three files, and a button for the rest. */
export function Chips({ tray, items }: { tray: string; items: Item[] }): ReactNode {
  const [unfolded, setUnfolded] = useState(false)
  const count = items.length - UNFOLDED
  if (items.length === 0) return null
  return (
    <div className="tw-attach-files">
      <ul aria-label={t('files')}>
        {(unfolded ? items : items.slice(-UNFOLDED)).map((item) => (
          <Chip key={item.id} tray={tray} item={item} />
        ))}
      </ul>
      {count > 0 &&
        (unfolded ? (
          <IconButton icon={ChevronUp} label={t('fewer')} onClick={() => setUnfolded(false)} />
        ) : (
          <Button small title={t('more', { count })} onClick={() => setUnfolded(true)}>
            +{count}
          </Button>
        ))}
    </div>
  )
}

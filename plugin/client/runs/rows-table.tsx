// A list of records as a table. The engine sorts and pages it, so the page holds only the rows in view.
import {
  ArrowDown,
  ArrowUp,
  ChevronLeft,
  ChevronRight,
  ChevronsLeft,
  ChevronsRight,
  Download,
  Maximize2,
} from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import type { RowPage, ShowValue, Sort, TableFile } from '../../protocol.generated.ts'
import {
  call,
  common,
  Dialog,
  download,
  formatCount,
  IconButton,
  Menu,
  QueryFault,
  Segmented,
  Spinner,
  useSnapshot,
} from '../shared/index.ts'
import { fromBase64 } from './bytes.ts'
import { t } from './words.ts'

export const PAGE = 50
const VIEWS = ['table', 'json'] as const
const FILES: TableFile[] = ['csv', 'xlsx']

/** Ascending, descending, and then in their own order again. */
function nextSort(sort: Sort | undefined, column: string): Sort | undefined {
  if (sort?.column !== column) return { column, descending: false }
  return sort.descending ? undefined : { column, descending: true }
}

interface GridProps {
  name: string
  page: RowPage
  sort: Sort | undefined
  onSort(sort: Sort | undefined): void
}

function Grid({ name, page: { columns, rows }, sort, onSort }: GridProps): ReactNode {
  const Arrow = sort?.descending ? ArrowDown : ArrowUp
  const direction = sort?.descending ? 'descending' : 'ascending'
  return (
    <table aria-label={name}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col" aria-sort={column === sort?.column ? direction : undefined}>
              <button type="button" title={t('sortBy', { column })} onClick={() => onSort(nextSort(sort, column))}>
                <span className="tw-clip">{column}</span>
                {column === sort?.column && <Arrow size={12} />}
              </button>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ index, cells }) => (
          <tr key={index}>
            {columns.map((column, at) => (
              <td key={column} title={cells[at]}>
                {cells[at]}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export function Pager({
  offset,
  total,
  onTurn,
}: {
  offset: number
  total: number
  onTurn(offset: number): void
}): ReactNode {
  const last = Math.floor((total - 1) / PAGE) * PAGE
  const turns = [
    { icon: ChevronsLeft, label: t('firstRows'), to: 0 },
    { icon: ChevronLeft, label: t('previousRows'), to: Math.max(0, offset - PAGE) },
    { icon: ChevronRight, label: t('nextRows'), to: Math.min(last, offset + PAGE) },
    { icon: ChevronsRight, label: t('lastRows'), to: last },
  ]
  const range = {
    from: formatCount(offset + 1),
    to: formatCount(Math.min(total, offset + PAGE)),
    total: formatCount(total),
  }
  return (
    <div className="tw-row tw-small tw-runs-pager">
      <span className="tw-grow tw-faint">{total > PAGE ? t('rowRange', range) : t('rowCount', { count: total })}</span>
      {total > PAGE &&
        turns.map(({ icon, label, to }) => (
          <IconButton key={label} icon={icon} label={label} disabled={to === offset} onClick={() => onTurn(to)} />
        ))}
    </div>
  )
}

interface Props {
  value: ShowValue
  field: string | undefined
  /** Changes when the value may have. */
  stamp: string
  /** The same value as text. */
  json: ReactNode
}

export function RowsTable({ value, field, stamp, json }: Props): ReactNode {
  const [view, setView] = useState<(typeof VIEWS)[number]>('table')
  const [{ sort, offset }, setPlace] = useState<{ sort?: Sort; offset: number }>({ offset: 0 })
  const [isEnlarged, setEnlarged] = useState(false)
  const rows = { value, field, sort }
  const { value: loaded, error } = useSnapshot('rows.page', { rows, offset, limit: PAGE }, stamp)
  // The rows stay in view, dimmed, until the next ones have come.
  const shown = useRef<{ page: RowPage; offset: number }>(undefined)
  if (loaded) shown.current = { page: loaded, offset }
  const name = field ?? t(value.of)

  async function save(format: TableFile): Promise<void> {
    download(`${field ?? value.of}.${format}`, fromBase64(await call('rows.export', { rows, format })))
  }

  const table = shown.current && (
    <div className="tw-runs-sheet" aria-busy={!loaded && !error}>
      <div key={shown.current.offset} className="tw-runs-grid">
        <Grid name={name} page={shown.current.page} sort={sort} onSort={(sort) => setPlace({ sort, offset: 0 })} />
      </div>
      <Pager offset={offset} total={shown.current.page.total} onTurn={(offset) => setPlace({ sort, offset })} />
    </div>
  )
  const downloads = (
    <Menu
      label={t('downloadRows')}
      icon={Download}
      items={FILES.map((format) => ({ label: t(`as.${format}`), onSelect: () => save(format) }))}
    >
      {common('download')}
    </Menu>
  )
  const moreColumns = shown.current?.page.moreColumns ?? 0

  return (
    <div className="tw-runs-records">
      <div className="tw-row">
        <Segmented
          label={t('showAs', { name })}
          options={VIEWS.map((value) => ({ value, label: t(`as.${value}`) }))}
          value={view}
          onChange={setView}
        />
        <span className="tw-grow" />
        {downloads}
        <IconButton icon={Maximize2} label={t('enlarge')} onClick={() => setEnlarged(true)} />
      </div>
      <QueryFault error={error} />
      {view === 'json' ? json : (table ?? (!error && <Spinner />))}
      {moreColumns > 0 && <p className="tw-small tw-faint">{t('moreColumns', { count: moreColumns })}</p>}
      {isEnlarged && (
        <Dialog title={name} footer={downloads} onClose={() => setEnlarged(false)}>
          <div className="tw-runs-enlarged">{table}</div>
        </Dialog>
      )}
    </div>
  )
}

import type { ReactNode } from 'react'
import type { Imported, ImportedItem, Problem } from '../../protocol.generated.ts'
import { Badge, phrases, said, useSheet } from '../shared/index.ts'
import css from './import-report.css'

const t = phrases({ runs: ['1 past run|{count} past runs', '{count} 条运行记录'] })

/** For a history, the engine gives the number of its runs in place of a name. */
export const itemName = ({ what, id, name }: ImportedItem): string =>
  what === 'runs' ? t('runs', { count: Number(name) }) : name || id

interface Props {
  files: Imported[]
  refusedLabel: string
  /** Names a thing that came in. Its note and its problems follow. */
  heading(item: ImportedItem): ReactNode
}

const ProblemLine = ({ problem }: { problem: Problem }): ReactNode => (
  <p className="tw-small" data-tw-tone={problem.severity === 'error' ? 'bad' : 'warn'}>
    {problem.step ? `${problem.step}: ${said(problem)}` : said(problem)}
  </p>
)

/** A refusal begins with the file's name, which the report has above it. */
const withoutName = (file: string, message: string): string =>
  message.startsWith(file) ? message.slice(file.length).replace(/^[:：]\s*/, '') : message

/** What became of each file of an import or of the switch-over, the refused ones first. */
export function ImportReport({ files, refusedLabel, heading }: Props): ReactNode {
  useSheet(css)
  const ordered = [...files.filter((file) => file.refused), ...files.filter((file) => !file.refused)]
  return (
    <ul className="tw-import-report">
      {ordered.map(({ file, refused, items }) => (
        <li key={file}>
          <div className="tw-mono tw-soft">{file}</div>
          {refused && (
            <div>
              <Badge tone="bad">{refusedLabel}</Badge> {withoutName(file, said(refused))}
            </div>
          )}
          {items.map((item) => (
            <div key={`${item.what} ${item.id}`}>
              {heading(item)}
              {item.note && <p className="tw-small tw-faint">{said(item.note)}</p>}
              {item.problems.map((problem) => (
                <ProblemLine key={`${problem.step} ${problem.field} ${problem.message}`} problem={problem} />
              ))}
            </div>
          ))}
        </li>
      ))}
    </ul>
  )
}

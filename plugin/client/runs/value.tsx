import type { ReactNode } from 'react'
import type { Excerpt, ShowValue } from '../../protocol.generated.ts'
import { call, ExcerptView, QueryFault, useSnapshot } from '../shared/index.ts'
import { Section } from './bits.tsx'
import { RowsTable } from './rows-table.tsx'
import { t } from './words.ts'

interface Props extends ShowValue {
  /** Changes when the value may have. */
  stamp: string
  /** Shown where there is no such value. */
  none?: string
}

const fitsALine = ({ text }: Excerpt): boolean => text.length <= 40 && !text.includes('\n')

/** These come first: the `results` of an `each` say the same at greater length. */
const isRows = ({ field, isTable }: Excerpt): boolean => field === 'rows' && isTable === true

/** An input or output of a run or a visit. Only the parts in view are fetched. */
export function Value({ stamp, none, ...value }: Props) {
  const { value: excerpts, error } = useSnapshot('value.show', value, stamp)
  if (!excerpts) return <QueryFault error={error} />
  const [first] = excerpts
  const text = (excerpt: Excerpt) => (
    <ExcerptView excerpt={excerpt} read={(part) => call('value.text', { ...value, field: excerpt.field, part })} />
  )
  const view = (excerpt: Excerpt) =>
    excerpt.isTable ? (
      <RowsTable value={value} field={excerpt.field} stamp={stamp} json={text(excerpt)} />
    ) : (
      text(excerpt)
    )
  const titled = (body: ReactNode) => <Section title={t(value.of)}>{body}</Section>

  if (!first) return none && titled(<p className="tw-faint">{none}</p>)
  if (first.field === undefined) return !none && first.text === '{}' ? null : titled(view(first))
  return titled(
    <dl className="tw-runs-fields">
      {excerpts
        .toSorted((one, other) => Number(isRows(other)) - Number(isRows(one)))
        .map((excerpt) => (
          <div key={excerpt.field} data-inline={fitsALine(excerpt)}>
            <dt>{excerpt.field}</dt>
            <dd>{fitsALine(excerpt) ? excerpt.text || '""' : view(excerpt)}</dd>
          </div>
        ))}
    </dl>,
  )
}
